"""`kind: piper`: a second TTS family for the CPU. It has no control for emotion, so it renders only neutral."""

import unicodedata
from typing import Any

import numpy as np
from pydantic import field_validator

from tonewright.audio.clip import Clip
from tonewright.audio.levels import within_full_scale
from tonewright.backends.hub.downloads import PIPER
from tonewright.backends.hub.weights import read_json
from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.backends.onnx_session import open_session
from tonewright.errors import BadOutput
from tonewright.schemas.settings import ModelName, Voice
from tonewright.schemas.spec import Names
from tonewright.tts.base import Line, Speech, SpeechEngine, known_voices
from tonewright.tts.phonemes_en import ipa

# Name -> gender, locale, quality. Each voice is a network of its own.
_VOICES = {
    "bryce": ("male", "en_US", "medium"),
    "john": ("male", "en_US", "medium"),
    "norman": ("male", "en_US", "medium"),
    "cori": ("female", "en_GB", "high"),
    "kristin": ("female", "en_US", "medium"),
    "ljspeech": ("female", "en_US", "medium"),
}
_PAD, _START, _END = "_^$"


class PiperSettings(LocalSettings):
    """The spec keys of `kind: piper`."""

    model: ModelName = PIPER
    voices: Names | None = None

    @field_validator("voices")
    @classmethod
    def _known(cls, names: list[str] | None) -> list[str] | None:
        return known_voices(names, list(_VOICES))


class Piper(LocalBackend, SpeechEngine):
    """Speaks English with Piper's ONNX voices, each of which is downloaded when it is first used."""

    Settings = PiperSettings
    settings: PiperSettings

    def __init__(self, name: str, settings: PiperSettings) -> None:
        super().__init__(name, settings)
        self._loaded: dict[str, tuple[Any, dict[str, Any]]] = {}

    @property
    def voices(self) -> list[Voice]:
        return [Voice(name=name, gender=_VOICES[name][0], age="adult") for name in self.settings.voices or _VOICES]

    @property
    def emotions(self) -> frozenset[str]:
        return frozenset(["neutral"])

    def speaks(self, language: str) -> bool:
        return language == "en"

    def corrected_phonemes(self, line: Line) -> str | None:
        return sounds if (sounds := ipa(line.text, "en-us")) != ipa(line.text, "en-us", corrected=False) else None

    def speak(self, line: Line) -> Speech:
        session, config = self._network(line.voice)
        accent, table, usual = config["espeak"]["voice"], config["phoneme_id_map"], config["inference"]
        sounds = (
            ipa(line.text, "en-gb" if accent == "en" else accent).replace("^", "").replace("…", ".").replace("—", ", ")
        )
        symbols = [symbol for symbol in unicodedata.normalize("NFD", sounds) if symbol in table]
        if not symbols:
            raise BadOutput("the text has nothing to pronounce")
        ids = [number for symbol in [_START, *symbols] for number in table[symbol] + table[_PAD]] + table[_END]
        # Its noise cannot be seeded for one clip. Retakes are steadier and slower, which helps the words.
        retake = min(line.take - 1, 4)
        scales = {
            "noise_scale": round(usual["noise_scale"] * 0.75**retake, 3),
            "length_scale": round(usual["length_scale"] * (1 + 0.06 * retake), 3),
            "noise_w": round(usual["noise_w"] * 0.75**retake, 3),
        }
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(list(scales.values()), np.float32),
        }
        clip, gain = within_full_scale(Clip(session.run(None, inputs)[0].ravel(), config["audio"]["sample_rate"]))
        return Speech(clip, scales | {"gain": gain, "phonemes": sounds})

    def close(self) -> None:
        self._loaded.clear()

    def _network(self, voice: str) -> tuple[Any, dict[str, Any]]:
        if voice not in self._loaded:
            _, locale, quality = _VOICES[voice]
            name = f"en/{locale}/{voice}/{quality}/{locale}-{voice}-{quality}.onnx"
            folder = self.source.fetch(name, f"{name}.json")
            self._loaded[voice] = open_session(folder / name, self.threads), read_json(folder / f"{name}.json")
        return self._loaded[voice]
