"""`kind: kokoro`: Kokoro-82M with our own voices or its stock ones, and emotion by steering the style vector."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationInfo, field_validator

from tonewright.audio.clip import Samples
from tonewright.audio.levels import within_full_scale
from tonewright.backends.hub.downloads import KOKORO, ModelSource, pinned_revision
from tonewright.backends.local import DeviceSettings, LocalBackend
from tonewright.backends.onnx_session import require_cuda
from tonewright.errors import BadInput
from tonewright.schemas.base import beside_spec
from tonewright.schemas.settings import ModelName, Voice
from tonewright.schemas.spec import Names
from tonewright.tts.base import Line, Speech, SpeechEngine, known_voices
from tonewright.tts.kokoro.deliveries import Delivery, draw_delivery
from tonewright.tts.kokoro.model import KokoroModel
from tonewright.tts.kokoro.stock_voices import STOCK_NAMES, StockVoices
from tonewright.tts.kokoro.takes import FIRST_TAKES, variation
from tonewright.tts.kokoro.voices import FITTED_LENGTH, voice_book
from tonewright.tts.phonemes_en import phonemes
from tonewright.tts.phonemes_zh import mandarin_phonemes, require_extra

_FRONT_ENDS = {"en": phonemes, "zh": mandarin_phonemes}  # text to phonemes, by language


class KokoroSettings(DeviceSettings):
    """The spec's entry for Kokoro."""

    model: ModelName = KOKORO
    voices: Names | None = None
    stock_voices: ModelName | None = None  # a folder or a hub repository; by default, the model's

    @field_validator("voices")
    @classmethod
    def _known(cls, names: list[str] | None) -> list[str] | None:
        return known_voices(names, [*voice_book().voices, *STOCK_NAMES])

    @field_validator("stock_voices")
    @classmethod
    def _folder_or_hub(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is None:
            return None
        path = beside_spec(Path(name), info)
        if not path.is_dir() and (path.exists() or name.count("/") != 1):
            raise ValueError(f"{path} is not a folder; give a folder of .bin voices, or a hub repository as owner/name")
        return str(path) if path.is_dir() else name


class Kokoro(LocalBackend, SpeechEngine):
    """Kokoro in this process. An emotion is an offset added to the voice's style vector."""

    Settings = KokoroSettings
    settings: KokoroSettings

    @property
    def voices(self) -> list[Voice]:
        return list(self._voices.values())

    @property
    def emotions(self) -> frozenset[str]:
        return voice_book().emotions

    def speaks(self, language: str) -> bool:
        """Raises BadInput where only the extra is missing, so that a plan says so before any work."""
        spoken = language in _FRONT_ENDS and any(voice.language == language for voice in self.voices)
        if spoken and _FRONT_ENDS[language] is mandarin_phonemes:
            require_extra()
        return spoken

    def parameters(self) -> dict[str, Any]:
        """The styles stay out, so that a take stored before they changed is still used. Its `controls` describe it."""
        return {"voice_book": voice_book().sha256, "takes": FIRST_TAKES}

    def corrected_phonemes(self, line: Line) -> str | None:
        if (front_end := _FRONT_ENDS.get(line.language)) is None:
            return None
        return symbols if (symbols := front_end(line.text)) != front_end(line.text, corrected=False) else None

    def speak(self, line: Line) -> Speech:
        if line.language not in _FRONT_ENDS:
            raise BadInput(f"Kokoro speaks {' and '.join(_FRONT_ENDS)}, not '{line.language}'. Use another engine.")
        book, voice, take = voice_book(), self._voices[line.voice], variation(line.take)
        symbols = _FRONT_ENDS[line.language](line.text)
        symbols = symbols.replace("ˌ", "ˈ") if take.is_stressed else symbols
        delivery = draw_delivery(line)
        speed = round(book.speed(line.emotion) * take.pace * delivery.pace, 3)
        steering = take.strength * book.offset(voice, line.emotion, delivery.timbre) + take.nudge

        def style(tokens: int) -> Samples:
            styles = book if voice.name in book.voices else self._stock
            return styles.style(voice.name, min(tokens, FITTED_LENGTH)) + steering

        spoken = self._model.speak(symbols, style, speed, delivery.pitch_shift, delivery.pitch_range)
        clip, gain = within_full_scale(spoken)
        controls = {
            "voice_book": book.sha256[:16],
            "steering": line.emotion,
            "strength": take.strength if line.emotion else None,
            "delivery": asdict(delivery),
            "speed": speed,
            "gain": gain,
            "phonemes": symbols,
        }
        return Speech(clip, controls, seed=None if delivery == Delivery() else line.seed)

    def check_ready(self) -> None:
        if self.gpu is not None:
            require_cuda()

    def close(self) -> None:
        self.__dict__.pop("_model", None)

    @cached_property
    def _voices(self) -> dict[str, Voice]:
        ours = voice_book().voices
        chosen = self.settings.voices or [*ours, *self._stock.mandarin()]
        return {name: ours.get(name) or self._stock.voice(name) for name in [*ours, *STOCK_NAMES] if name in chosen}

    @cached_property
    def _stock(self) -> StockVoices:
        name = self.settings.stock_voices
        return StockVoices(ModelSource(name, pinned_revision(name)) if name else self.source)

    @cached_property
    def _model(self) -> KokoroModel:
        return KokoroModel(self.source, self.threads, self.gpu)
