"""Read a chat server's answer. Only a whole reply of the right shape, free of the model's thoughts, is taken."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from tonewright.errors import BadOutput

_THOUGHT_ENDS = r"</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>"
# Some chat templates put the opening tag in the prompt, so only the closing one comes back.
_LEADING_THOUGHTS = re.compile(rf"\A.*?(?:{_THOUGHT_ENDS})", re.DOTALL)
_THOUGHT_MARK = re.compile(rf"<think(?:ing)?>|\[THINK\]|<\|channel\|>|{_THOUGHT_ENDS}")
_OTHER_SHAPE = ("json_invalid", "missing", "model_type")
_MOST_TOKENS = 100_000_000


class SchemaIgnored(BadOutput):
    """No server that enforces the schema could have sent this."""


def tokens_of(body: dict[str, Any]) -> dict[str, int]:
    usage = body.get("usage")
    counts = [usage.get(name) if isinstance(usage, dict) else 0 for name in ("prompt_tokens", "completion_tokens")]
    asked, answered = (count if type(count) is int and 0 <= count <= _MOST_TOKENS else 0 for count in counts)
    return {"input_tokens": asked, "output_tokens": answered}


def reply_of(body: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
    text = _LEADING_THOUGHTS.sub("", _content(body)).strip()
    text = text.removeprefix("```json").removeprefix("```").removesuffix("```")
    try:
        reply = shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        kind = SchemaIgnored if first["type"] in _OTHER_SHAPE else BadOutput
        raise kind(f"had the wrong shape ({'.'.join(map(str, first['loc']))}: {first['msg']})") from None
    if _THOUGHT_MARK.search(reply.model_dump_json()):
        raise BadOutput("had the model's thoughts inside it")
    return reply.model_dump()


def _content(body: dict[str, Any]) -> str:
    try:
        choice = body["choices"][0]
        ending, message = choice.get("finish_reason"), choice["message"]
        content, refusal = message.get("content"), message.get("refusal")
    except (LookupError, TypeError, AttributeError):
        raise BadOutput("held no message") from None
    if ending == "length":
        thought = message.get("reasoning_content") or message.get("reasoning") or _THOUGHT_MARK.search(str(content))
        also = ", or turn the model's thinking off in `extra_body`" if thought else ""
        raise BadOutput(f"was cut off at the token limit; raise `max_tokens`{also}")
    if refusal or ending != "stop":
        raise BadOutput(f"was refused or left unfinished ({refusal or ending})")
    if not isinstance(content, str) or not content.strip():
        raise BadOutput("was blank")
    return content
