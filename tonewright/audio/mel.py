"""Mel spectrograms, as Whisper and the speaker encoder take them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tonewright.audio.clip import Samples

RATE = 16_000
_WINDOW, _HOP = 400, 160


def log_mel(samples: Samples, bands: int = 80) -> Samples:
    """Bands x frames, 100 frames a second, from 16 kHz samples."""
    padded = np.pad(samples, (0, max(0, _WINDOW - len(samples))))
    padded = np.pad(padded, _WINDOW // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP][:-1]
    sounding = frames.any(axis=1)  # most of Whisper's window is padding
    power = np.abs(np.fft.rfft(frames[sounding] * np.hanning(_WINDOW + 1)[:-1])) ** 2
    energy = np.zeros((bands, len(frames)))
    # einsum stays off the BLAS threads, which would spin beside the model's own.
    energy[:, sounding] = np.einsum("bf,tf->bt", _filters(bands), power)
    log = np.log10(np.maximum(energy, 1e-10))
    return np.ascontiguousarray((np.maximum(log, log.max() - 8) + 4) / 4, dtype=np.float32)


def mel_power(samples: Samples, bands: int) -> Samples:
    """Frames x bands of power, 100 frames a second, from 16 kHz samples."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1])) ** 2
    return np.asarray(np.einsum("bf,tf->tb", _filters(bands), power), np.float32)


@cache
def _filters(bands: int) -> NDArray[np.float64]:
    """Equal-area triangles on Slaney's scale: linear to 1 kHz (15 mel), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in corners])
