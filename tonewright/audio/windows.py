"""Cut a long clip into pieces that a speech model takes whole."""

from collections.abc import Iterator

import numpy as np

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.levels import FRAME_SECONDS, frame_levels
from tonewright.audio.mel import RATE

WINDOW = 30 * RATE


def windows(clip: Clip) -> Iterator[Samples]:
    """Pieces of at most 30 s at 16 kHz, each cut at the quietest moment of its last 10 s."""
    samples, start = clip.resampled(RATE).samples, WINDOW - 10 * RATE
    while len(samples) > WINDOW:
        levels = frame_levels(Clip(samples[start:WINDOW], RATE))
        quietest = int(np.convolve(levels, np.ones(9), "valid").argmin()) + 4
        cut = start + round(quietest * FRAME_SECONDS * RATE)
        yield samples[:cut]
        samples = samples[cut:]
    yield samples
