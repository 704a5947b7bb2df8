"""`kind: kokoro`: Kokoro-82M with our own voices, and emotion by steering the style vector."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import field_validator

from tonewright.audio.clip import Clip
from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.hub.downloads import KOKORO
from tonewright.schemas.base import suggest
from tonewright.schemas.settings import ModelName, Voice
from tonewright.schemas.spec import Names
from tonewright.tts.base import Line, Speech, SpeechEngine
from tonewright.tts.kokoro_model import KokoroModel
from tonewright.tts.kokoro_voices import voice_book
from tonewright.tts.phonemes import phonemes

# Kokoro is deterministic, so takes differ in (steering strength, speed): stronger for a missed
# emotion, then weaker and slower for missed words.
_TAKES = ((1.0, 1.0), (1.25, 0.97), (0.8, 0.93))
_PEAK = 0.95


class KokoroSettings(LocalSettings):
    model: ModelName = KOKORO
    voices: Names | None = None

    @field_validator("voices")
    @classmethod
    def _known(cls, names: list[str] | None) -> list[str] | None:
        known = [voice.name for voice in voice_book().voices]
        for name in names or []:
            if name not in known:
                raise ValueError(f"unknown voice '{name}'; {suggest(name, known)}")
        return names


class Kokoro(LocalBackend, SpeechEngine):
    Settings = KokoroSettings
    settings: KokoroSettings

    @property
    def voices(self) -> list[Voice]:
        chosen = self.settings.voices
        return [voice for voice in voice_book().voices if chosen is None or voice.name in chosen]

    @property
    def emotions(self) -> frozenset[str]:
        return voice_book().emotions

    def speaks(self, language: str) -> bool:
        return language == "en"

    def parameters(self) -> dict[str, Any]:
        return {"voice_book": voice_book().sha256, "takes": _TAKES}

    def speak(self, line: Line) -> Speech:
        book = voice_book()
        lap, position = divmod(line.take - 1, len(_TAKES))
        strength, pace = _TAKES[position]
        speed = round(book.speed(line.emotion) * pace * 0.98**lap, 3)
        clip = self._model.speak(line.text, partial(book.style, line.voice, line.emotion, strength), speed)
        # Steered styles can pass full scale, which 16 bits would clip.
        gain = round(min(1.0, _PEAK / (float(np.abs(clip.samples).max()) + 1e-9)), 4)
        controls = {
            "voice_book": book.sha256[:16],
            "steering": line.emotion,
            "strength": strength if line.emotion else None,
            "speed": speed,
            "gain": gain,
            "phonemes": phonemes(line.text),
        }
        return Speech(Clip(clip.samples * np.float32(gain), clip.rate), controls)

    def close(self) -> None:
        self.__dict__.pop("_model", None)

    @cached_property
    def _model(self) -> KokoroModel:
        return KokoroModel(self.source, self.threads)
