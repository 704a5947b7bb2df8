"""Bring speech to the pace that its label names."""

import numpy as np

from tonewright.audio.clip import Clip
from tonewright.audio.cutting import with_short_pauses
from tonewright.audio.signal import measure_signal
from tonewright.audio.stretch import stretched
from tonewright.cues.edit import Edit
from tonewright.cues.targets import band
from tonewright.errors import BadOutput
from tonewright.schemas.cues import Paces

# Beyond the outer limits speech sounds processed. The inner ones keep a line of long words, which has few
# a second at any pace, from being sped up in the name of slow; and likewise short words and fast.
_SPEEDS = {"slow": (0.55, 0.9), "normal": (0.55, 1.8), "fast": (1.15, 1.8)}
_PAUSE, _EDGE = 0.5, 0.2  # a long pause would pass for slow speech, and grow when stretched


def at_rate(speech: Clip, label: str, words: int, paces: Paces) -> tuple[Clip, Edit]:
    if words < 1:
        raise BadOutput("a line with no words has no rate")
    targets = paces.model_dump()
    tight = with_short_pauses(speech, _PAUSE, _EDGE)
    speed = round(float(np.clip(targets[label] / _pace(tight, words), *_SPEEDS[label])), 3)
    clip = stretched(tight, speed)
    before, reached = _pace(speech, words), _pace(clip, words)
    low, high = band(targets, label)
    if not low <= reached <= high:
        raise BadOutput(
            f"{label} is {targets[label]} words a second, but a take at {before} only stretches to {reached}"
        )
    arguments = {"label": label, "target": targets[label], "speed": speed, "max_pause": _PAUSE, "max_edge": _EDGE}
    return clip, Edit(name="rate", arguments=arguments, measured={"words_per_second": reached, "before": before})


def _pace(clip: Clip, words: int) -> float:
    return round(words / measure_signal(clip).speech_seconds, 2)
