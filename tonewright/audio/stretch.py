"""Change a clip's speed and keep its pitch."""

import numpy as np
from python_stretch import Signalsmith

from tonewright.audio.clip import Clip

# Half the library's preset, which is meant for music and smears consonants.
_BLOCK_SECONDS, _HOP_SECONDS = 0.06, 0.015


def stretched(clip: Clip, speed: float) -> Clip:
    stretcher = Signalsmith.Stretch(0)
    stretcher.preset(1, clip.rate)
    stretcher.configure(1, round(_BLOCK_SECONDS * clip.rate), round(_HOP_SECONDS * clip.rate))
    stretcher.timeFactor = speed
    (samples,) = np.array(stretcher.process(np.ascontiguousarray(clip.samples[None])), dtype=np.float32)
    return Clip(samples, clip.rate)
