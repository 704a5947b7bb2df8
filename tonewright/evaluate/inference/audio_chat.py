"""The model under test: an OpenAI-style chat server that takes audio, and may answer with audio."""

import base64
import json
import logging
import re
from typing import Any

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.backends.endpoint import Refused, RemoteBackend
from tonewright.backends.secrets import without_secrets
from tonewright.errors import BadOutput
from tonewright.evaluate.inference.items import Content, Item
from tonewright.files.warning import warn_once
from tonewright.llm.base import Request, TokenPrice
from tonewright.llm.capabilities import ServerCapabilities
from tonewright.llm.openai_compatible import OpenAILLMSettings
from tonewright.llm.reply import raise_error_inside, tokens_of, value_at
from tonewright.schemas.dialogue import Record
from tonewright.store.clips import ClipStore

log = logging.getLogger(__name__)

_SPEECH = {"modalities": ["text", "audio"], "audio": {"voice": "alloy", "format": "wav"}}
_TOO_LONG = re.compile(r"too (long|large|many)|length|exceed", re.IGNORECASE)  # a refusal of one item only
_TYPICAL_TOKENS = {"input_tokens": 500, "output_tokens": 300}  # to price a request whose reply was lost


class Answer(Record):
    """What the model answered to one item, as the journal stores it."""

    text: str | None
    tool_calls: list[Any] | None
    sha256: str | None  # of its speech, in the clip store
    is_cut_off: bool
    llm: str | None = None  # the name, in the spec's `llms`, under which it was asked


class AudioChatModel(RemoteBackend):
    """Sends items as `input_audio` parts. It asks for speech until the server has shown that it refuses to give any."""

    Settings = OpenAILLMSettings
    settings: OpenAILLMSettings

    def __init__(self, name: str, settings: OpenAILLMSettings) -> None:
        if "temperature" not in settings.model_fields_set:  # the default is for writing scripts
            settings = settings.model_copy(update={"temperature": 0.0})
        super().__init__(name, settings)
        self._server = ServerCapabilities(self.endpoint.provider.seed_field).without("json_schema", "response_format")
        self._has_spoken = self._refuses_speech = False
        self._tokens = _TYPICAL_TOKENS

    def parameters(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include={"temperature", "max_tokens", "extra_body"})

    def answer(self, item: Item, seed: int, clips: ClipStore) -> Answer:
        """Ask once. A poor or unfinished answer is the model's to be scored on, so it is not asked for again."""
        server, extra = self._server, self.settings.extra_body
        asks_speech, refusal = item.wants_speech and (self._has_spoken or not self._refuses_speech), None
        body = {"model": self.settings.model, "messages": [_message(*message) for message in item.messages]}
        body |= {"tools": [{"type": "function", "function": tool} for tool in item.tools]} if item.tools else {}
        while True:
            fields = (_SPEECH if asks_speech else {}) | extra
            try:
                reply = self._post(body | server.options(Request([], Answer, seed), self.settings, fields))
                break
            except Refused as error:
                if feature := server.refused_feature(error):
                    server = server.without(feature)
                elif asks_speech and not extra.keys() & _SPEECH.keys():
                    asks_speech, refusal = False, error
                else:
                    raise
        self._server = self._server.without(*server.lacks)
        if refusal:
            self._note_refusal(refusal)
        answer = _answer_in(reply, clips)
        if answer.sha256:
            self._has_spoken = True
        return answer.model_copy(update={"llm": self.name})

    def _note_refusal(self, refusal: Refused) -> None:
        """Stop asking for speech, unless only this item was refused. A reply without speech gets the lowest score."""
        if self._has_spoken or _TOO_LONG.search(refusal.text):
            warn_once(f"An item was asked for as text only, since {refusal}.")
        elif not self._refuses_speech:
            self._refuses_speech = True
            log.warning("Asking for text only, since %s. If it can speak, set `audio` in its `extra_body`.", refusal)

    def _post(self, body: dict[str, Any]) -> dict[str, Any]:
        price = self.settings.price or TokenPrice()

        def post(client: Any) -> dict[str, Any]:
            reply = json.loads(without_secrets(client.post("/chat/completions", body).content.decode()))
            reply = reply if isinstance(reply, dict) else {}
            tokens = tokens_of(reply)
            self.usage.add(**tokens, cost=price.cost(**tokens))
            raise_error_inside(reply)
            if any(tokens.values()):
                self._tokens = tokens
            elif price.cost(1, 1):
                warn_once(f"{self.endpoint.place} reports no tokens, so its cost is not counted, nor limited.")
            return reply

        return self.endpoint.send(post, on_lost=lambda: self.usage.add(cost=price.cost(**self._tokens)))


def _message(role: str, content: Content) -> dict[str, Any]:
    if all(isinstance(part, str) for part in content):
        return {"role": role, "content": "\n".join(map(str, content))}
    return {"role": role, "content": [_part(part) for part in content]}


def _part(part: str | bytes) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    wav = decode(part).encode("WAV")  # which every server reads, and which holds nothing but the samples
    return {"type": "input_audio", "input_audio": {"data": base64.b64encode(wav).decode(), "format": "wav"}}


def _answer_in(reply: dict[str, Any], clips: ClipStore) -> Answer:
    """Read every choice, since some servers give the text in one and the speech in another."""
    choices = reply["choices"] if isinstance(reply.get("choices"), list) else []
    if not any(isinstance(value_at(choice, "message"), dict) for choice in choices):
        raise BadOutput("its reply held no message")

    def first(*path: str) -> Any:
        return next(filter(None, (value_at(choice, "message", *path) for choice in choices)), None)

    text, calls, audio = first("content") or first("audio", "transcript") or first("refusal"), first("tool_calls"), None
    if isinstance(text, list):
        text = "".join(str(value_at(part, "text") or "") for part in text if value_at(part, "type") == "text")
    if data := first("audio", "data"):
        try:
            audio = clips.put(decode(base64.b64decode(data)).encode())
        except (UnreadableAudio, ValueError, TypeError) as error:
            raise BadOutput(f"its reply's audio is not a WAV file or the like ({error})") from None
    return Answer(
        text=str(text).encode(errors="replace").decode() if text else None,
        tool_calls=calls if isinstance(calls, list) else None,
        sha256=audio,
        is_cut_off=any(value_at(choice, "finish_reason") == "length" for choice in choices),
    )
