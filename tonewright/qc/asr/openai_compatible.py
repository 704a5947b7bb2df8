"""`kind: openai`: transcripts from any server with /v1/audio/transcriptions."""

import json
import re

from tonewright.audio.clip import Clip
from tonewright.backends.endpoint import RemoteBackend
from tonewright.backends.secrets import without_secrets
from tonewright.errors import BadOutput
from tonewright.qc.base import Transcriber, Transcript
from tonewright.qc.funasr.tags import split_tags
from tonewright.schemas.base import Amount
from tonewright.schemas.settings import EndpointSettings

_TAKE_LANGUAGE_LIST = re.compile("gpt-transcribe")  # these models take `languages` in place of `language`
_LANGUAGE_PREFIX = re.compile(r"(language [\w,]{1,80}\s*)?<asr_text>")  # Qwen3-ASR opens each chunk with it


class OpenAIASRSettings(EndpointSettings):
    """The spec's entry for a transcription server."""

    price: Amount | None = None  # for a million seconds


class OpenAIASR(RemoteBackend, Transcriber):
    """A transcription server. Its models' tags and language prefixes are kept out of the transcript."""

    Settings = OpenAIASRSettings
    settings: OpenAIASRSettings

    def transcribe(self, clip: Clip, language: str, quick: bool = False) -> Transcript:
        file = ("clip.wav", clip.encode("WAV"), "audio/wav")
        hint = "languages[]" if _TAKE_LANGUAGE_LIST.search(self.settings.model) else "language"
        fields = {"model": self.settings.model, hint: language, "response_format": "json"}

        def pay() -> None:
            self.usage.add(cost=clip.duration * (self.settings.price or 0) / 1e6)

        body = self.endpoint.send(
            lambda client: json.loads(client.upload("/audio/transcriptions", fields, file).content),
            on_lost=pay,
        )
        pay()
        body = without_secrets(body)
        if not isinstance(body, dict) or not isinstance(body.get("text"), str):
            raise BadOutput(f"'{self.name}' answered without a `text`")
        text = re.sub(r"[\ud800-\udfff]", "", body["text"])  # JSON can carry half a surrogate pair
        text, tags = split_tags(_LANGUAGE_PREFIX.sub(" ", text))
        return Transcript(transcript=text, tags=tags, served_model=str(body["model"]) if body.get("model") else None)
