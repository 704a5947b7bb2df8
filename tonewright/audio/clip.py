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
_MIN_RATE, _MAX_RATE = 1_000, 384_000
_MAX_SAMPLES = 2**28  # over all channels: a small compressed file can unpack to many gigabytes
_UNKNOWN_LENGTH = 2**62  # what libsndfile gives a stream that states none
_DEAD_CHANNEL = 1e-4  # 40 dB below the loudest


class UnreadableAudio(Exception):
    """The bytes are not usable audio."""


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
            rate, is_float, frames = file.samplerate, file.subtype in ("FLOAT", "DOUBLE"), _frames(file)
    except (soundfile.SoundFileError, ValueError) as error:
        raise not_audio(error) from error
    if len(frames) == 0:
        raise UnreadableAudio("it holds no samples")
    if not np.isfinite(peak := max(frames.max(), -frames.min())):
        raise UnreadableAudio("it holds samples that are not numbers")
    if is_float and peak > 1:  # whole in the file, but 16 bits would clip it
        frames /= peak
    storable = round(rate, -1) if rate >= 2**16 else rate  # FLAC's high rates go in tens
    return Clip(_mono(frames), rate).resampled(storable)


def not_audio(error: Exception) -> UnreadableAudio:
    cause = getattr(error, "error_string", str(error)).rstrip(".")
    return UnreadableAudio(f"it is not WAV, FLAC, Ogg or MP3 audio ({cause})")


def _frames(file: soundfile.SoundFile) -> Samples:
    """Read all samples. A clip whose header puts it past a limit is refused before it is decoded."""
    if not _MIN_RATE <= file.samplerate <= _MAX_RATE:
        raise UnreadableAudio(f"its rate of {file.samplerate:,} Hz is not between {_MIN_RATE:,} and {_MAX_RATE:,}")
    seconds = min(MAX_SECONDS, _MAX_SAMPLES // (file.samplerate * file.channels))
    most = seconds * file.samplerate
    if not most < file.frames < _UNKNOWN_LENGTH:
        frames: Samples = file.read(min(file.frames, most + 1), dtype="float32", always_2d=True)
        if len(frames) <= most:
            return frames
    layout = f", the limit for {file.channels} channels at {file.samplerate:,} Hz" if seconds < MAX_SECONDS else ""
    raise UnreadableAudio(f"it is longer than {seconds} s{layout}")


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
