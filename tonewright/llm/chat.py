"""The chat client: asks for structured output, asks again after a bad reply, and counts tokens and cost."""

import json
import logging
import threading
from dataclasses import replace
from typing import Any

from tonewright.backends.base import Usage
from tonewright.backends.endpoint import Endpoint, ErrorStatus
from tonewright.backends.secrets import without_secrets
from tonewright.errors import BadOutput, PromptFlagged
from tonewright.llm.base import Completion, Request, Sampling, TokenPrice
from tonewright.llm.capabilities import SCHEMA_ENFORCEMENT, ServerCapabilities
from tonewright.llm.reply import SchemaIgnored, raise_error_inside, reply_of, tokens_of
from tonewright.schemas.base import seed_from

log = logging.getLogger(__name__)

_TRIES = 3
_BYTES_A_TOKEN, _TYPICAL_REPLY_TOKENS = 4, 300  # to estimate the cost of a request whose reply was lost


class ChatClient:
    """Gets valid replies from one model on an OpenAI-style server, local or hosted. Threads may share it."""

    def __init__(self, endpoint: Endpoint, model: str, sampling: Sampling, price: TokenPrice, usage: Usage) -> None:
        self._endpoint = endpoint
        self._model = model
        self._sampling = sampling
        self._price = price
        self._usage = usage
        self._server = ServerCapabilities(endpoint.provider.seed_field)
        self._lock = threading.Lock()
        self._warned = False
        self._last_reply_tokens = min(_TYPICAL_REPLY_TOKENS, sampling.max_tokens)

    def complete(self, request: Request, extra_body: dict[str, Any]) -> Completion:
        server, tried = self._server, 0
        while tried < _TRIES:
            server = server.without(*self._server.lacks)  # other threads may have learnt more meanwhile
            seed = seed_from(request.seed, tried) if tried else request.seed
            options = server.options(replace(request, seed=seed), self._sampling, extra_body)
            suffix = server.prompt_suffix(request, options)
            try:
                body = self._post(request, suffix, options)
            except ErrorStatus as error:
                if not (feature := server.refused_feature(error)):
                    raise
                server = server.without(feature)
                continue
            # Remembered only once it has worked, as the refusal may have been about something else.
            self._remember(server.lacks - {SCHEMA_ENFORCEMENT})
            try:
                reply = reply_of(body, request.shape)
            except BadOutput as error:
                fault, tried = self._endpoint.quote(str(error)), tried + 1
                kind = PromptFlagged if isinstance(error, PromptFlagged) else BadOutput
                if isinstance(error, SchemaIgnored) and not suffix:
                    server = server.without(SCHEMA_ENFORCEMENT)
                continue
            self._remember(server.lacks)
            sent = options | {"seed": options.get(server.seed_field or "seed")}
            not_sent = [name for name in ("seed", "temperature", "response_format") if sent.get(name) is None]
            return Completion(
                reply=reply,
                seed=sent["seed"] if isinstance(sent["seed"], int) else None,
                served_model=_label(body.get("model")),
                system_fingerprint=_label(body.get("system_fingerprint")),
                prompt_suffix=suffix or None,
                not_sent=not_sent or None,
                **tokens_of(body),
            )
        raise kind(f"{self._model} gave no usable reply in {_TRIES} tries; the last {fault}")

    def _post(self, request: Request, suffix: str, options: dict[str, Any]) -> dict[str, Any]:
        *opening, last = request.messages
        body: dict[str, Any] = {
            "model": self._model,
            "messages": [*opening, last | {"content": last["content"] + suffix}],
            **options,
        }

        def post(client: Any) -> dict[str, Any]:
            data = client.post("/chat/completions", body).content
            answer = json.loads(without_secrets(data.decode()))
            answer = answer if isinstance(answer, dict) else {}
            self._pay(answer)  # a bad reply is paid for too
            raise_error_inside(answer)
            return answer

        def pay_estimate() -> None:
            asked = sum(len(message["content"].encode()) for message in body["messages"]) / _BYTES_A_TOKEN
            self._usage.add(cost=self._price.cost(asked, self._last_reply_tokens))

        return self._endpoint.send(post, on_lost=pay_estimate)

    def _remember(self, lacks: frozenset[str]) -> None:
        with self._lock:
            for feature in sorted(lacks - self._server.lacks - {"max_tokens"}):
                log.warning("%s does not support %s. Later requests allow for that.", self._endpoint.place, feature)
            self._server = self._server.without(*lacks)

    def _pay(self, body: dict[str, Any]) -> None:
        tokens = tokens_of(body)
        self._last_reply_tokens = tokens["output_tokens"] or self._last_reply_tokens
        self._usage.add(**tokens, cost=self._price.cost(**tokens))
        if body.get("choices") and not any(tokens.values()) and self._price.cost(1, 1) and not self._warned:
            self._warned = True
            log.warning("%s reports no tokens, so its cost is not counted, nor limited.", self._endpoint.place)


def _label(value: Any) -> str | None:
    """A name from the server, cut short and made safe to store."""
    return str(value or "")[:300].encode(errors="replace").decode() or None
