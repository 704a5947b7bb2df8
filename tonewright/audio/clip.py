"""A mono clip in memory, and its conversion to and from audio files."""

import io
from dataclasses import dataclass
from typing import Literal

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

MAX_SECONDS = 600
_DEAD_CHANNEL = 1e-4  # 40 dB below the loudest


class UnreadableAudio(Exception):
    """The bytes are not usable audio."""


@dataclass(frozen=True)
class Clip:
    samples: Samples
    rate: int

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def resampled(self, rate: int) -> "Clip":
        return self if rate == self.rate else Clip(soxr.resample(self.samples, self.rate, rate), rate)

    def encode(self, container: Literal["FLAC", "WAV"] = "FLAC") -> bytes:
        # Scaled here so that 16-bit audio survives any number of round trips unchanged.
        pcm = np.clip(np.rint(self.samples * 32768), -32768, 32767).astype(np.int16)
        buffer = io.BytesIO()
        soundfile.write(buffer, pcm, self.rate, format=container, subtype="PCM_16")
        return buffer.getvalue()


def decode(data: bytes) -> Clip:
    """Read WAV, FLAC, Ogg or MP3, mixing the channels. The rate comes from the file's header."""
    if not data:
        raise UnreadableAudio("it is empty")
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            rate = file.samplerate
            frames = file.read(min(file.frames, MAX_SECONDS * rate + 1), dtype="float32", always_2d=True)
    except (soundfile.SoundFileError, ValueError) as error:
        cause = getattr(error, "error_string", str(error)).rstrip(".")
        raise UnreadableAudio(f"it is not WAV, FLAC, Ogg or MP3 audio ({cause})") from error
    if len(frames) == 0:
        raise UnreadableAudio("it holds no samples")
    if len(frames) > MAX_SECONDS * rate:
        raise UnreadableAudio(f"it is longer than {MAX_SECONDS} s")
    if not np.isfinite(frames).all():
        raise UnreadableAudio("it holds samples that are not numbers")
    return Clip(_mono(frames), rate)


def _mono(frames: Samples) -> Samples:
    """A dead channel would halve the level and hide clipping, and an inverted one would cancel the speech."""
    if frames.shape[1] == 1:
        return frames[:, 0]
    products = np.cov(frames, rowvar=False, bias=True)
    power = products.diagonal()
    loudest = power.argmax()
    live = power >= power[loudest] * _DEAD_CHANNEL
    inverted = products[loudest] < -0.5 * np.sqrt(power * power[loudest])
    return np.asarray((frames * np.where(inverted, -1, 1).astype(np.float32))[:, live].mean(axis=1))
