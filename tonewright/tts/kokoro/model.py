"""The Kokoro network on ONNX Runtime: phonemes and a style vector in, samples out."""

import re
from collections.abc import Callable

import numpy as np

from tonewright.audio.clip import Clip, Samples
from tonewright.backends.hub.downloads import ModelSource
from tonewright.backends.hub.weights import read_json
from tonewright.backends.onnx_session import open_session
from tonewright.errors import BadOutput
from tonewright.tts.kokoro import pitch_inputs

RATE = 24_000
MAX_TOKENS = 509


class KokoroModel:
    """The loaded network and its phoneme vocabulary."""

    def __init__(self, source: ModelSource, threads: int, gpu: int | None = None) -> None:
        folder = source.converted(pitch_inputs.CONVERSION, pitch_inputs.convert, pitch_inputs.FILES)
        self._session = open_session(folder / "model.onnx", threads, gpu)
        self._ids: dict[str, int] = read_json(folder / "tokenizer.json")["model"]["vocab"]

    def speak(
        self,
        symbols: str,
        style_for: Callable[[int], Samples],
        speed: float,
        pitch_shift: float = 0.0,
        pitch_range: float = 1.0,
    ) -> Clip:
        """Synthesise phonemes. `style_for` takes a token count, as Kokoro's styles vary with length."""
        parts = []
        for piece in _pieces(symbols):
            ids = [self._ids[symbol] for symbol in piece if symbol in self._ids]
            if not ids:
                continue
            inputs = {
                "input_ids": np.array([[0, *ids, 0]], np.int64),
                "style": style_for(len(ids)).astype(np.float32)[None],
                "speed": np.array([speed], np.float32),
                "pitch_shift": np.array([pitch_shift], np.float32),
                "pitch_range": np.array([pitch_range], np.float32),
            }
            parts.append(self._session.run(None, inputs)[0][0])
        if not parts:
            raise BadOutput("the text has nothing to pronounce")
        return Clip(np.concatenate(parts), RATE)


def _pieces(symbols: str) -> list[str]:
    """Cut at sentence ends, or else between words, so that each piece fits the network."""
    pieces = []
    while len(symbols) > MAX_TOKENS:
        head = symbols[:MAX_TOKENS]
        ends = [match.end() for match in re.finditer(r"[.!?…] ", head)]
        cut = ends[-1] if ends else head.rfind(" ") + 1 or MAX_TOKENS
        pieces.append(symbols[:cut].strip())
        symbols = symbols[cut:]
    return [piece for piece in [*pieces, symbols] if piece]
