"""Stand-ins for hosted chat services. Each answers and refuses as its docs, its SDK or its users' reports say."""

import json
from urllib.parse import urlsplit

from support.standin import Raw, StandIn

GOOD = {"text": "Hello there."}
FORBIDDEN = "a forbidden topic"
USAGE = {"prompt_tokens": 9, "completion_tokens": 96, "total_tokens": 105}


def reply(content=None, ending="stop", usage=USAGE, **fields):
    choice = {"finish_reason": ending, "message": {"content": content or json.dumps(GOOD)}}
    return Raw(200, json.dumps({"choices": [choice], "usage": usage, **fields}).encode())


def error(status, message, code=None, **fields):
    body = {"error": {"message": message, "code": code or status, **fields}}
    return Raw(status, json.dumps(body).encode(), {"retry-after-ms": "1"})


def prompt(request):
    return request["messages"][-1]["content"]


def openai(request, first):
    """A reasoning model."""
    if "max_tokens" in request:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "temperature" in request:
        return error(400, "Unsupported value: 'temperature' does not support 0.8 with this model.")
    if FORBIDDEN in prompt(request):
        return error(400, "Invalid prompt: your prompt was flagged as violating our usage policy.", "invalid_prompt")
    return reply()


def anthropic(request, first):
    """It ignores `seed` and `response_format`."""
    if "temperature" in request:
        return error(400, "`temperature` is deprecated for this model.", "invalid_request_error")
    return reply(None if '"properties"' in prompt(request) else "Hello there!")


def azure(request, first):
    if FORBIDDEN in prompt(request):
        inner = {"code": "ResponsibleAIPolicyViolation"}
        return error(400, "The response was filtered.", "content_filter", param="prompt", innererror=inner)
    return reply()


def dashscope(request, first):
    if first:
        return error(429, "You exceeded your current quota.", "insufficient_quota")
    if FORBIDDEN in prompt(request):
        return error(400, "Input data may contain inappropriate content.", "data_inspection_failed")
    return reply()


def deepseek(request, first):
    if request["response_format"]["type"] == "json_schema":
        return error(400, "This response_format type is unavailable now", "invalid_request_error")
    if "json" not in prompt(request):
        return error(400, "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'.")
    return error(400, "Content Exists Risk") if FORBIDDEN in prompt(request) else reply(system_fingerprint="fp_1")


def gemini(request, first):
    if "seed" in request:
        refusal = error(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')
        return Raw(400, b"[%s]" % refusal.body)
    return reply(usage=USAGE | {"completion_tokens": 3})


def mistral(request, first):
    if "seed" in request:
        detail = {"type": "extra_forbidden", "loc": ["body", "seed"], "msg": "Extra inputs are not permitted"}
        return Raw(422, json.dumps({"detail": [detail]}).encode())
    thoughts = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    return reply([thoughts, *({"type": "text", "text": half} for half in ('{"text": "Hello', ' there."}'))])


def openrouter(request, first):
    if first:
        return Raw(200, error(502, "Provider returned error").body)
    if FORBIDDEN in prompt(request):
        metadata = {"reasons": ["violence"], "flagged_input": "the seed of a schema at this temperature"}
        return error(403, "m requires moderation on OpenAI. Your input was flagged.", metadata=metadata)
    return reply()


def together(request, first):
    return reply(ending="eos")


class Hosted(StandIn):
    """A loopback server that answers as `service(request, is_the_first_request)` does."""

    def __init__(self, service):
        super().__init__()
        self.service, self.sent, self.queries = service, [], set()

    def answer(self, path, body):
        self.queries.add(urlsplit(path).query)
        self.sent.append(request := json.loads(body))
        return self.service(request, len(self.sent) == 1)
