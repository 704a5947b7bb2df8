"""Load a sound bank's clip for mixing."""

import numpy as np
import scipy  # it loads each subpackage on first use

from tonewright.audio.clip import Clip
from tonewright.audio.levels import frame_levels
from tonewright.cues.bank import Sound
from tonewright.errors import BadOutput

SILENT_DB = -70
_RUMBLE_HERTZ = 60


def audible(sound: Sound, rate: int) -> Clip:
    """Load a sound at this sample rate and remove its rumble, which would count in its level but not be heard."""
    samples = sound.load().resampled(rate).samples
    if len(samples):
        sections = scipy.signal.butter(4, _RUMBLE_HERTZ, "highpass", fs=rate, output="sos")
        filtered, _ = scipy.signal.sosfilt(sections, samples, zi=scipy.signal.sosfilt_zi(sections) * samples[0])
        clip = Clip(filtered.astype(np.float32), rate)
        if frame_levels(clip).max() > SILENT_DB:
            return clip
    raise BadOutput(f"{sound.name} is silent; take it out of the bank")
