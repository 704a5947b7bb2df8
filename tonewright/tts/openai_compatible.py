"""`kind: openai`: any server with /v1/audio/speech."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from tonewright.audio.clip import UnreadableAudio
from tonewright.backends.endpoint import RemoteBackend
from tonewright.errors import BadOutput
from tonewright.schemas.base import BARE_OR_LIST, NOT_EMPTY, Amount, PositiveCount, digest
from tonewright.schemas.labels import Emotion
from tonewright.schemas.settings import EndpointSettings, Voice
from tonewright.tts.base import Line, Speech, SpeechEngine
from tonewright.tts.reply import whole_clip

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
# Retakes are stronger for a missed emotion, then weaker for missed words.
_STRENGTHS = (None, "very", "slightly")
_IGNORE_INSTRUCTIONS = ("tts-1", "tts-1-hd")


class OpenAITTSSettings(EndpointSettings):
    voices: Annotated[list[Voice], BARE_OR_LIST, NOT_EMPTY]
    emotions: Annotated[list[Emotion], BARE_OR_LIST] | None = None
    price: Amount | None = None  # for a million characters
    extra_body: dict[str, Any] = {}
    sample_rate: Annotated[PositiveCount, Field(ge=8000, le=192_000)] | None = None  # of replies with no header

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
        stated = self.settings.model_dump(mode="json", include={"extra_body"})
        stated |= {"sample_rate": self.settings.sample_rate} if self.settings.sample_rate else {}
        return stated | {"wording": digest(_INSTRUCTIONS)}

    def speak(self, line: Line) -> Speech:
        controls: dict[str, Any] = {"voice": line.voice, "response_format": "wav"}
        if line.emotion and self._takes_instructions:
            controls["instructions"] = _instruction(line.emotion, line.take)
        extra = dict(self.settings.extra_body)
        if line.take > 1:
            # The protocol has no seed, and a deterministic server would repeat the failed clip.
            usual = extra.pop("speed") if isinstance(extra.get("speed"), int | float) else 1
            controls["speed"] = round(usual * _pace(line.take), 5)
        data = self.endpoint.send(
            lambda client: (
                (
                    client.audio.speech.create(model=self.settings.model, input=line.text, extra_body=extra, **controls)
                ).content
            )
        )
        self.usage.add(cost=len(line.text) * (self.settings.price or 0) / 1e6)
        try:
            return Speech(whole_clip(data, self.settings.sample_rate), controls | extra)
        except UnreadableAudio as error:
            raise BadOutput(
                f"'{self.name}' answered 200 with {len(data)} bytes, but {error}. "
                "The server may have failed mid-reply, or may send raw PCM, for which give its `sample_rate`"
            ) from None

    @property
    def _takes_instructions(self) -> bool:
        return self.settings.model not in _IGNORE_INSTRUCTIONS


def _instruction(emotion: str, take: int) -> str:
    strength = _STRENGTHS[(take - 1) % len(_STRENGTHS)]
    if strength is None or (emotion, strength) == ("neutral", "slightly"):
        return _INSTRUCTIONS[emotion]
    return re.sub(r"\ban? ", f"a {strength} ", _INSTRUCTIONS[emotion], count=1)


def _pace(take: int) -> float:
    """0.97, 1.03, then ever further from 1 without reaching 0.7 or 1.3, so that none comes twice."""
    step = take // 2
    return 1 + (0.3 if take % 2 else -0.3) * step / (step + 9)
