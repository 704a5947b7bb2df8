"""A mono clip in memory, and its conversion to and from audio files."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from tonewright.audio.decoder import MAX_SECONDS, Block, UnreadableAudio, whole_blocks
from tonewright.audio.plain_wav import write_plain_wav

__all__ = ["MAX_SECONDS", "Clip", "Samples", "UnreadableAudio", "decode", "to_clip"]

Samples = NDArray[np.float32]

_DEAD_CHANNEL = 1e-4  # 40 dB below the loudest


@dataclass(frozen=True)
class Clip:
    """Mono audio: float samples between -1 and 1, and their rate in Hz."""

    samples: Samples
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> "Clip":
        return self if rate == self.rate else Clip(soxr.resample(self.samples, self.rate, rate), rate)

    def encode(self, container: Literal["FLAC", "WAV"] = "FLAC") -> bytes:
        if container == "WAV":
            return write_plain_wav(self._pcm(), self.rate)
        buffer = io.BytesIO()
        soundfile.write(buffer, self._pcm(), self.rate, format=container, subtype="PCM_16")
        return buffer.getvalue()

    def as_stored(self) -> "Clip":
        """What decoding this clip's `encode` gives: the samples rounded to 16 bits."""
        return Clip(np.divide(self._pcm(), 32768, dtype=np.float32), self.rate)

    def _pcm(self) -> NDArray[np.int16]:
        # Scaled here so that 16-bit audio survives any number of round trips unchanged.
        return np.rint(self.samples * 32768).clip(-32768, 32767).astype(np.int16)


def decode(data: bytes) -> Clip:
    """Read a whole audio file, mixing the channels. Raises UnreadableAudio with the cause."""
    return to_clip(whole_blocks(data))


def to_clip(blocks: Iterable[Block]) -> Clip:
    """Join decoded blocks in one mono clip, at the rate of the first."""
    parts = []
    for (rate, _), alike in groupby(blocks, lambda block: (block[0], block[1].shape[1])):
        frames = np.concatenate([samples for _, samples in alike])
        if not np.isfinite(peak := max(frames.max(), -frames.min())):
            raise UnreadableAudio("it holds samples that are not numbers")
        if peak > 1:  # whole in a file of floats, but 16 bits would clip it
            frames /= peak
        parts.append(Clip(_mono(frames), rate))
    if not parts:
        raise UnreadableAudio("it holds no samples")
    rate = parts[0].rate
    storable = round(rate, -1) if rate >= 2**16 else rate  # FLAC's high rates go in tens
    return Clip(np.concatenate([part.resampled(storable).samples for part in parts]), storable)


def _mono(frames: Samples) -> Samples:
    """Average the channels, leaving out dead ones and flipping inverted ones.

    A dead channel would halve the level and hide clipping, and an inverted one would cancel the speech.
    """
    if frames.shape[1] == 1:
        return frames[:, 0]
    products = np.cov(frames, rowvar=False, bias=True)
    power = products.diagonal()
    loudest = power.argmax()
    live = power >= power[loudest] * _DEAD_CHANNEL
    inverted = products[loudest] < -0.5 * np.sqrt(power * power[loudest])
    return np.asarray((frames * np.where(inverted, -1, 1).astype(np.float32))[:, live].mean(axis=1))
