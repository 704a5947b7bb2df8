"""`kind: kokoro`: Kokoro-82M with our own voices, and emotion by steering the style vector."""

from functools import cached_property, partial
from typing import Any

from pydantic import field_validator

from tonewright.audio.levels import within_full_scale
from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.hub.downloads import KOKORO
from tonewright.schemas.settings import ModelName, Voice
from tonewright.schemas.spec import Names
from tonewright.tts.base import Line, Speech, SpeechEngine, known_voices
from tonewright.tts.kokoro_model import KokoroModel
from tonewright.tts.kokoro_voices import voice_book
from tonewright.tts.phonemes import phonemes

# Kokoro is deterministic, so takes differ in (steering strength, speed): stronger for a missed
# emotion, then weaker and slower for missed words.
_TAKES = ((1.0, 1.0), (1.25, 0.97), (0.8, 0.93))


class KokoroSettings(LocalSettings):
    model: ModelName = KOKORO
    voices: Names | None = None

    @field_validator("voices")
    @classmethod
    def _known(cls, names: list[str] | None) -> list[str] | None:
        return known_voices(names, [voice.name for voice in voice_book().voices])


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
        # Durations are whole frames, so a slighter change can give a short line the same clip.
        speed = round(book.speed(line.emotion) * pace * 0.9**lap, 3)
        clip = self._model.speak(line.text, partial(book.style, line.voice, line.emotion, strength), speed)
        clip, gain = within_full_scale(clip)
        controls = {
            "voice_book": book.sha256[:16],
            "steering": line.emotion,
            "strength": strength if line.emotion else None,
            "speed": speed,
            "gain": gain,
            "phonemes": phonemes(line.text),
        }
        return Speech(clip, controls)

    def close(self) -> None:
        self.__dict__.pop("_model", None)

    @cached_property
    def _model(self) -> KokoroModel:
        return KokoroModel(self.source, self.threads)
