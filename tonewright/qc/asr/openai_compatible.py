"""`kind: openai`: any server with /v1/audio/transcriptions."""

import json
import re

from tonewright.audio.clip import Clip
from tonewright.backends.endpoint import RemoteBackend
from tonewright.errors import BadOutput
from tonewright.qc.base import Transcriber, Transcript
from tonewright.qc.funasr.tags import split_tags
from tonewright.schemas.base import Amount
from tonewright.schemas.settings import EndpointSettings


class OpenAIASRSettings(EndpointSettings):
    price: Amount | None = None  # for a million seconds


class OpenAIASR(RemoteBackend, Transcriber):
    Settings = OpenAIASRSettings
    settings: OpenAIASRSettings

    def transcribe(self, clip: Clip, language: str, quick: bool = False) -> Transcript:
        file = ("clip.wav", clip.encode("WAV"), "audio/wav")
        body = self.endpoint.send(
            lambda client: json.loads(
                client.audio.transcriptions.with_raw_response.create(
                    model=self.settings.model, file=file, language=language, response_format="json"
                ).content
            )
        )
        self.usage.add(cost=clip.duration * (self.settings.price or 0) / 1e6)
        if not isinstance(body, dict) or not isinstance(body.get("text"), str):
            raise BadOutput(f"'{self.name}' answered without a `text`")
        text, tags = split_tags(re.sub(r"[\ud800-\udfff]", "", body["text"]))  # JSON can carry half a surrogate pair
        return Transcript(transcript=text, tags=tags, served_model=str(body["model"]) if body.get("model") else None)
