"""`kind: openai`: any server with /v1/audio/speech."""

from typing import Annotated, Any

from pydantic import field_validator

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.backends.endpoint import RemoteBackend
from tonewright.errors import BadOutput
from tonewright.schemas.base import BARE_OR_LIST, NOT_EMPTY, Amount, digest
from tonewright.schemas.labels import Emotion
from tonewright.schemas.settings import EndpointSettings, Voice
from tonewright.tts.base import Line, Speech, SpeechEngine

# Short and fixed, because engines sometimes read a long instruction aloud.
_INSTRUCTIONS = {
    "neutral": "Speak in a neutral, even tone.",
    "happy": "Speak in a happy tone.",
    "sad": "Speak in a sad tone.",
    "angry": "Speak in an angry tone.",
    "fearful": "Speak in a fearful tone.",
    "disgusted": "Speak in a disgusted tone.",
    "surprised": "Speak in a surprised tone.",
    "comforting": "Speak in a soft, comforting tone.",
    "sorry": "Speak in a sorry, apologetic tone.",
}
_IGNORE_INSTRUCTIONS = ("tts-1", "tts-1-hd")


class OpenAITTSSettings(EndpointSettings):
    voices: Annotated[list[Voice], BARE_OR_LIST, NOT_EMPTY]
    emotions: Annotated[list[Emotion], BARE_OR_LIST] | None = None
    price: Amount | None = None  # for a million characters
    extra_body: dict[str, Any] = {}

    @field_validator("voices")
    @classmethod
    def _distinct(cls, voices: list[Voice]) -> list[Voice]:
        if len({voice.name.lower() for voice in voices}) < len(voices):
            raise ValueError("a voice is listed twice")
        return voices


class OpenAITTS(RemoteBackend, SpeechEngine):
    Settings = OpenAITTSSettings
    settings: OpenAITTSSettings

    @property
    def voices(self) -> list[Voice]:
        return self.settings.voices

    @property
    def emotions(self) -> frozenset[str]:
        if self.settings.emotions is not None:
            return frozenset(self.settings.emotions)
        return frozenset(_INSTRUCTIONS if self._takes_instructions else ["neutral"])

    def parameters(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", include={"extra_body"}) | {"wording": digest(_INSTRUCTIONS)}

    def speak(self, line: Line) -> Speech:
        controls: dict[str, Any] = {"voice": line.voice, "response_format": "wav"}
        if line.emotion and self._takes_instructions:
            controls["instructions"] = _INSTRUCTIONS[line.emotion]
        if line.take > 1:
            # The protocol has no seed, and a deterministic server would repeat the failed clip.
            controls["speed"] = round(max(0.7, min(1.3, 1 + 0.03 * (line.take // 2) * (-1) ** (line.take + 1))), 2)
        extra = self.settings.extra_body
        data = self.endpoint.send(
            lambda client: (
                (
                    client.audio.speech.create(model=self.settings.model, input=line.text, extra_body=extra, **controls)
                ).content
            )
        )
        self.usage.add(cost=len(line.text) * (self.settings.price or 0) / 1e6)
        try:
            return Speech(decode(data), controls | extra)
        except UnreadableAudio as error:
            raise BadOutput(
                f"'{self.name}' answered 200 with {len(data)} bytes, but {error}. "
                "The server may have failed mid-reply, or may send raw PCM instead of WAV"
            ) from None

    @property
    def _takes_instructions(self) -> bool:
        return self.settings.model not in _IGNORE_INSTRUCTIONS
