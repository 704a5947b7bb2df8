"""Our Kokoro voices and their deliveries, as `scripts/fit_voices.py` fitted them."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from tonewright.audio.clip import Samples
from tonewright.schemas.settings import Voice

_FILE = Path(__file__).with_suffix(".npz")
# The deliveries were fitted on lines of about this many tokens, and carry less well on a longer line's style.
FITTED_LENGTH = 40
_TIMBRE = slice(0, 128)  # the other half of a style vector sets the prosody
# No listener knows these two, so they are set between fitted deliveries.
_BLENDS = {"comforting": {"neutral": 0.6, "sad": 0.4}, "sorry": {"neutral": 0.45, "sad": 0.55}}


class VoiceBook:
    """The fitted style vectors of each voice, with an offset and a speed for each emotion."""

    def __init__(self) -> None:
        self.sha256 = hashlib.sha256(_FILE.read_bytes()).hexdigest()
        with np.load(_FILE, allow_pickle=False) as arrays:
            self._names, genders, fitted = (arrays[name].tolist() for name in ("names", "genders", "emotions"))
            self._token_counts, self._speeds = arrays["token_counts"], arrays["speeds"]
            self._styles, self._offsets = arrays["styles"].astype(np.float32), arrays["offsets"].astype(np.float32)
            self._stock_offsets = dict(zip(arrays["stock_genders"].tolist(), arrays["stock_offsets"], strict=True))
        self.voices = {
            name: Voice(name=name, gender=gender, age="adult", language="en", licence="Apache-2.0")
            for name, gender in zip(self._names, genders, strict=True)
        }
        mixes = {emotion: {emotion: 1.0} for emotion in fitted} | _BLENDS
        self._mixes = {emotion: np.array([mix.get(name, 0) for name in fitted]) for emotion, mix in mixes.items()}
        self.emotions = frozenset(self._mixes)

    def style(self, name: str, tokens: int) -> Samples:
        columns = self._styles[self._names.index(name)].T
        return np.array([np.interp(tokens, self._token_counts, column) for column in columns], np.float32)

    def offset(self, voice: Voice, emotion: str | None, timbre: float = 1.0) -> Samples:
        """Return the style offset for an emotion. The stock voices of one gender share theirs.

        `timbre` scales the way from the voice's neutral timbre to the emotion's, and leaves the prosody as it is.
        """
        if emotion is None:
            return np.zeros(256, np.float32)
        is_ours = voice.name in self.voices
        offsets = self._offsets[self._names.index(voice.name)] if is_ours else self._stock_offsets[voice.gender]
        offset, neutral = self._mixes[emotion] @ offsets, self._mixes["neutral"] @ offsets
        offset[_TIMBRE] += (timbre - 1) * (offset - neutral)[_TIMBRE]
        return np.asarray(offset, np.float32)

    def speed(self, emotion: str | None) -> float:
        return float(self._mixes[emotion] @ self._speeds) if emotion else 1.0


@cache
def voice_book() -> VoiceBook:
    return VoiceBook()
