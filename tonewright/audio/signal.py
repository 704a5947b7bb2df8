"""Measurements of a waveform that need no model."""

import numpy as np

from tonewright.audio.clip import Clip
from tonewright.audio.levels import FRAME_SECONDS, active_frames, frame_levels
from tonewright.schemas.dialogue import Record

_FULL_SCALE = 0.985  # some vocoders clamp at 0.99


class Signal(Record):
    """A clip's length, level, clipping and silences."""

    duration: float
    level_db: float  # of the loudest 20 ms
    clipped: float  # share of samples at full scale
    speech_seconds: float  # from the first sound to the last
    longest_silence: float  # before, within or after the speech


def measure_signal(clip: Clip) -> Signal:
    levels = frame_levels(clip)
    active = active_frames(levels)
    gaps = np.diff(np.concatenate(([-1], active, [len(levels)]))) - 1
    return Signal(
        duration=round(clip.duration, 4),
        level_db=round(float(levels.max()), 1),
        clipped=round(int(np.count_nonzero(np.abs(clip.samples) >= _FULL_SCALE)) / len(clip.samples), 5),
        speech_seconds=round(float(active[-1] - active[0] + 1) * FRAME_SECONDS, 2),
        longest_silence=round(float(gaps.max()) * FRAME_SECONDS, 2),
    )
