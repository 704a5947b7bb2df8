"""The one chat client: structured output in the server's dialect, bounded retries on bad replies, tokens and cost."""

import json
import logging
import re
from dataclasses import dataclass, replace
from typing import Any

from tonewright.backends.base import Usage
from tonewright.backends.endpoint import Endpoint, Refused
from tonewright.errors import BackendDown, BadOutput
from tonewright.llm.base import Completion, Request, Sampling, TokenPrice, json_schema
from tonewright.llm.reply import SchemaIgnored, reply_of, tokens_of
from tonewright.schemas.base import seed_from

log = logging.getLogger(__name__)

_TRIES = 3
_ABOUT_THE_SCHEMA = re.compile(r"answered 5\d\d: .*(schema|grammar|response_format)", re.IGNORECASE)
_FIXED_TEMPERATURE = re.compile(r"unsupported (value|parameter): 'temperature'", re.IGNORECASE)


@dataclass(frozen=True)
class _Dialect:
    takes_schema: bool = True
    limit_field: str = "max_tokens"


class ChatClient:
    def __init__(self, endpoint: Endpoint, model: str, sampling: Sampling, price: TokenPrice, usage: Usage) -> None:
        self._endpoint = endpoint
        self._model = model
        self._sampling = sampling
        self._price = price
        self._usage = usage
        self._dialect = _Dialect()
        self._warned = False

    def complete(self, request: Request, extra_body: dict[str, Any]) -> Completion:
        show_schema = False
        for tried in range(_TRIES):
            seed = seed_from(request.seed, tried) if tried else request.seed
            body = self._ask(replace(request, seed=seed), show_schema, extra_body)
            tokens = self._pay(body)  # a bad reply is paid for too
            try:
                reply = reply_of(body, request.shape)
            except BadOutput as error:
                fault = self._endpoint.quote(str(error))
                show_schema |= isinstance(error, SchemaIgnored)
                continue
            served = str(body.get("model") or "")[:300].encode(errors="replace").decode()
            return Completion(reply=reply, seed=seed, served_model=served or None, **tokens)
        raise BadOutput(f"{self._model} gave no usable reply in {_TRIES} tries; the last {fault}")

    def _ask(self, request: Request, show_schema: bool, extra_body: dict[str, Any]) -> dict[str, Any]:
        """Send the request, in an older or newer dialect if the server refuses this one."""
        first = dialect = self._dialect
        while True:
            try:
                body = self._post(request, dialect, show_schema, extra_body)
            except BadOutput as error:
                dialect = _next_dialect(dialect, error)
                continue
            if dialect != first:  # remembered only once it has worked: the refusal may have been about something else
                self._dialect = dialect
            return body

    def _post(self, request: Request, dialect: _Dialect, show_schema: bool, extra: dict[str, Any]) -> dict[str, Any]:
        schema = json_schema(request.shape)
        *opening, last = request.messages
        if show_schema or not dialect.takes_schema:
            last = {**last, "content": f"{last['content']}\n\nAnswer in json of this schema: {json.dumps(schema)}"}
        named = {"name": request.shape.__name__, "schema": schema, "strict": True}
        wanted = {"type": "json_schema", "json_schema": named} if dialect.takes_schema else {"type": "json_object"}
        body = {"model": self._model, "messages": [*opening, last], "seed": request.seed, "response_format": wanted}
        if self._sampling.temperature is not None:
            body["temperature"] = self._sampling.temperature
        body |= {dialect.limit_field: self._sampling.max_tokens, **extra}

        def post(client: Any) -> Any:
            # The typed method would walk every message and the schema again, for each request.
            answer = client.post("/chat/completions", body=body, cast_to=bytes)
            return json.loads(self._endpoint.without_key(answer.decode()))

        answer = self._endpoint.send(post)
        return answer if isinstance(answer, dict) else {}

    def _pay(self, body: dict[str, Any]) -> dict[str, int]:
        tokens = tokens_of(body)
        self._usage.add(**tokens, cost=self._price.cost(**tokens))
        if body.get("choices") and not any(tokens.values()) and self._price.cost(1, 1) and not self._warned:
            self._warned = True
            log.warning("%s reports no tokens, so its cost is not counted, nor limited.", self._endpoint.place)
        return tokens


def _next_dialect(dialect: _Dialect, error: BadOutput) -> _Dialect:
    refused, text = isinstance(error, Refused), str(error)
    if refused and _FIXED_TEMPERATURE.search(text):
        # Dropping it unasked would leave a temperature in the provenance that was never used.
        raise BackendDown(f"{text}. Set `temperature: null` for this model.")
    if refused and dialect.limit_field == "max_tokens" and "max_completion_tokens" in text:
        return replace(dialect, limit_field="max_completion_tokens")
    if dialect.takes_schema and (refused or _ABOUT_THE_SCHEMA.search(text)):
        return replace(dialect, takes_schema=False)
    raise error
