"""The prosody that each emotion aims for, and the stages of its descent."""

from dataclasses import dataclass

import numpy as np

SPEEDS = {"neutral": 1.0, "happy": 1.0, "sad": 0.85, "angry": 1.0}
# In semitones. Actors rise about twice as far, and a man who does so is no longer surely heard as one.
PITCH_SHIFTS = {"neutral": -0.5, "happy": 5.0, "sad": -1.5, "angry": 3.5}
PITCH_LIMITS = {"female": (172, 290), "male": (88, 158)}  # in Hz
PITCH_RANGES = {"neutral": 1.9, "happy": 3.1, "sad": 1.4, "angry": 2.8}  # mean distance from the level, in semitones
# Fitted against anger, happiness comes out thin, so it is given back this share of anger's timbre.
HAPPY_EFFORT = {"female": 0.25, "male": 0.0}


@dataclass(frozen=True)
class Stage:
    steps: int
    first: float  # the steps' length shrinks from this
    last: float
    gate: float  # its weight; light at first, so that the other listeners lead the way
    personal: float = 0.0  # the length of a further step that only the speaking voice takes
    lift: float = 0.0  # semitones above the usual mark

    def lengths(self) -> list[float]:
        return list(np.linspace(self.first, self.last, self.steps, endpoint=False))


# The gate hears neutral and happy very differently from voice to voice, so those are also fitted to each voice.
STAGES = {
    "neutral": [Stage(20, 0.5, 0.125, 0.12), Stage(36, 0.45, 0.2, 0.12, personal=0.6, lift=0.5)],
    "happy": [Stage(70, 1, 0.25, 0.04), Stage(22, 0.25, 0.25, 0.12), Stage(54, 0.65, 0.3, 0.3, personal=0.6, lift=1.3)],
    "sad": [Stage(16, 1, 8 / 11, 0.04), Stage(28, 8 / 11, 0.25, 0.12)],
    "angry": [Stage(30, 1, 19 / 28, 0.04), Stage(40, 19 / 28, 0.25, 0.12)],
}
APART = Stage(144, 0.9, 0.25, 0.25)


@dataclass(frozen=True, kw_only=True)
class LikenessStage(Stage):
    start: float  # the share of the first descent's change of timbre that it begins with
    mark: float  # the likeness to hold: a cosine with the same words in neutral speech


LIKENESS = {
    "happy": LikenessStage(108, 0.45, 0.12, 0.2, personal=1.2, start=0.95, mark=0.72),
    "sad": LikenessStage(90, 0.45, 0.12, 0.22, personal=1.0, start=0.8, mark=0.79),
    "angry": LikenessStage(108, 0.5, 0.12, 0.12, personal=1.0, start=0.7, mark=0.78),
}
