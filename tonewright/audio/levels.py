"""Where a clip has sound, and how much."""

import numpy as np
from numpy.typing import NDArray

from tonewright.audio.clip import Clip

FRAME_SECONDS = 0.02
_ACTIVE_WITHIN_DB = 35


def frame_levels(clip: Clip) -> NDArray[np.float64]:
    """The level of each 20 ms frame in dB below full scale, ignoring any DC offset."""
    size = frame_size(clip)
    padded = np.pad(clip.samples, (0, -len(clip.samples) % size), mode="edge")
    power = padded.reshape(-1, size).astype(np.float64).var(axis=1)
    return np.asarray(10 * np.log10(power + 1e-12))


def active_frames(levels: NDArray[np.float64]) -> NDArray[np.intp]:
    """Indices of the frames near the loudest one; never empty."""
    return np.flatnonzero(levels > levels.max() - _ACTIVE_WITHIN_DB)


def trimmed(clip: Clip) -> Clip:
    """Cut the silence from both ends."""
    active, size = active_frames(frame_levels(clip)), frame_size(clip)
    return Clip(clip.samples[active[0] * size : (active[-1] + 1) * size], clip.rate)


def levelled(clip: Clip, rms: float = 0.05) -> Clip:
    """Scale a clip to an RMS level."""
    gain = rms / (float(np.sqrt(np.mean(clip.samples**2))) + 1e-9)
    return Clip(clip.samples * np.float32(gain), clip.rate)


def within_full_scale(clip: Clip) -> tuple[Clip, float]:
    """Scale a clip down so that 16 bits do not clip it, and return it with the gain."""
    gain = round(min(1.0, 0.95 / (float(np.abs(clip.samples).max()) + 1e-9)), 4)
    return Clip(clip.samples * np.float32(gain), clip.rate), gain


def frame_size(clip: Clip) -> int:
    """Samples in one frame of `frame_levels`."""
    return max(1, round(FRAME_SECONDS * clip.rate))
