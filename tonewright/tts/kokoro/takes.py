"""How each take of a line differs. Kokoro is deterministic, so no two takes may ask it the same thing."""

from dataclasses import dataclass

import numpy as np

from tonewright.audio.clip import Samples

# (steering strength, pace): stronger for a missed emotion, then weaker and slower for missed words.
FIRST_TAKES = ((1.0, 1.0), (1.2, 1.02), (0.85, 0.87))
_NUDGE = 0.02


@dataclass(frozen=True)
class Variation:
    """The changes to Kokoro's inputs for one take."""

    strength: float
    pace: float
    nudge: Samples  # to the style: durations are whole frames, so a change of pace alone can give the same clip
    is_stressed: bool  # lightly stressed syllables get full stress, so that small words are not swallowed


def variation(take: int) -> Variation:
    if take <= len(FIRST_TAKES):
        strength, pace = FIRST_TAKES[take - 1]
    else:  # steps of irrational length fill the usable range evenly, and never come round
        strength, pace = round(0.7 + 0.5 * (take * 0.7548776662 % 1), 4), 0.86 + 0.14 * (take * 0.569840291 % 1)
    nudge = _NUDGE * np.sin((take - 1) * np.arange(1, 257) ** 2)
    return Variation(strength, pace, nudge.astype(np.float32), is_stressed=take > 1 and take % 2 == 1)
