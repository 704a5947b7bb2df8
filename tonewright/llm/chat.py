"""The one chat client: structured output, bounded retries on bad replies, tokens and cost."""

import json
import re
from typing import Any

from pydantic import BaseModel, ValidationError

from tonewright.backends.base import Usage
from tonewright.backends.endpoint import Endpoint, Refused
from tonewright.errors import BadOutput
from tonewright.llm.base import Completion, Request, Sampling, TokenPrice, json_schema
from tonewright.schemas.base import seed_from

_TRIES = 3
_WRAPPING = re.compile(r"\A\s*(<think>.*?</think>)?\s*(```(json)?)?|```\s*\Z", re.DOTALL)


class ChatClient:
    def __init__(self, endpoint: Endpoint, model: str, sampling: Sampling, price: TokenPrice, usage: Usage) -> None:
        self._endpoint = endpoint
        self._model = model
        self._sampling = sampling
        self._price = price
        self._usage = usage
        self._takes_schema = True
        self._limit_field = "max_tokens"

    def complete(self, request: Request, extra_body: dict[str, Any]) -> Completion:
        for tried in range(_TRIES):
            seed = seed_from(request.seed, tried) if tried else request.seed
            body = self._ask(request, seed, extra_body)
            tokens = _tokens(body)
            self._usage.add(**tokens, cost=self._price.cost(**tokens))  # a bad reply is paid for too
            try:
                reply = _parse(body, request.shape)
            except BadOutput as error:
                fault = error
                continue
            served = body.get("model")
            return Completion(reply=reply, seed=seed, served_model=str(served) if served else None, **tokens)
        raise BadOutput(f"{self._model} gave no usable reply in {_TRIES} tries; the last {fault}")

    def _ask(self, request: Request, seed: int, extra_body: dict[str, Any]) -> dict[str, Any]:
        """Send the request, in an older or newer dialect if the server refuses this one."""
        with_schema, limit_field = self._takes_schema, self._limit_field
        while True:
            try:
                body = self._post(request, seed, with_schema, {limit_field: self._sampling.max_tokens, **extra_body})
            except Refused as refusal:
                if limit_field == "max_tokens" and "max_completion_tokens" in str(refusal):
                    limit_field = self._limit_field = "max_completion_tokens"
                elif with_schema:
                    with_schema = False
                else:
                    raise
                continue
            # Remembered only once it has worked: the refusal may have been about something else.
            self._takes_schema &= with_schema
            return body

    def _post(self, request: Request, seed: int, with_schema: bool, extra_body: dict[str, Any]) -> dict[str, Any]:
        schema = json_schema(request.shape)
        *opening, last = request.messages
        arguments: dict[str, Any] = {"model": self._model, "seed": seed, "extra_body": extra_body}
        if self._sampling.temperature is not None:
            arguments["temperature"] = self._sampling.temperature
        if with_schema:
            named = {"name": request.shape.__name__, "schema": schema, "strict": True}
            arguments["response_format"] = {"type": "json_schema", "json_schema": named}
        else:
            arguments["response_format"] = {"type": "json_object"}
            last = {**last, "content": f"{last['content']}\n\nAnswer in json of this schema: {json.dumps(schema)}"}
        arguments["messages"] = [*opening, last]
        body = self._endpoint.send(
            lambda client: json.loads(client.chat.completions.with_raw_response.create(**arguments).content)
        )
        return body if isinstance(body, dict) else {}


def _tokens(body: dict[str, Any]) -> dict[str, int]:
    usage = body.get("usage")
    counts = [usage.get(name) if isinstance(usage, dict) else 0 for name in ("prompt_tokens", "completion_tokens")]
    asked, answered = (count if isinstance(count, int) else 0 for count in counts)
    return {"input_tokens": asked, "output_tokens": answered}


def _parse(body: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
    try:
        choice = body["choices"][0]
        ending, content, refusal = choice.get("finish_reason"), *map(choice["message"].get, ("content", "refusal"))
    except (LookupError, TypeError, AttributeError):
        raise BadOutput("held no message") from None
    if ending == "length":
        raise BadOutput("was cut off at the token limit; raise `max_tokens`")
    if refusal or ending != "stop":
        raise BadOutput(f"was refused or left unfinished ({refusal or ending})")
    if not isinstance(content, str) or not content.strip():
        raise BadOutput("was blank")
    try:
        return shape.model_validate_json(_WRAPPING.sub("", content)).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        raise BadOutput(f"had the wrong shape ({'.'.join(map(str, first['loc']))}: {first['msg']})") from None
