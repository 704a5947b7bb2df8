"""The styles in which Kokoro delivers an emotion. Each take draws one, with a strength and a pitch of its own.

People are happy, sad or angry in several ways, and a model that has heard only one does not recognise the others.
A style starts from the voice's fitted delivery of its emotion. docs/speech.md says how the ranges were chosen.
"""

import random
from dataclasses import dataclass

from tonewright.tts.base import Line

Range = tuple[float, float]


@dataclass(frozen=True)
class Delivery:
    """How one take departs from the fitted delivery. The defaults change nothing."""

    style: str = "fitted"
    timbre: float = 1.0  # how far the voice's timbre moves from neutral, where the fitted delivery is 1
    pitch_shift: float = 0.0  # in semitones
    pitch_range: float = 1.0
    pace: float = 1.0


@dataclass(frozen=True)
class Style:
    """One way of delivering an emotion: a range for each number of a `Delivery`."""

    name: str
    timbre: Range
    pitch_shift: Range
    pitch_range: Range
    pace: Range


# Neutral has none, so that an assistant's voice and a voice's reference line stay steady.
STYLES = {
    "happy": (
        Style("pleased", (0.55, 0.85), (0.0, 2.0), (1.1, 1.4), (0.94, 1.04)),
        Style("elated", (0.6, 1.0), (1.5, 3.5), (1.1, 1.4), (0.96, 1.06)),
    ),
    "sad": (
        Style("subdued", (0.75, 1.05), (0.0, 3.0), (0.9, 1.3), (0.95, 1.05)),
        Style("tearful", (0.7, 1.0), (4.0, 7.0), (1.0, 1.5), (0.92, 1.02)),
    ),
    "angry": (
        Style("cold", (0.9, 1.15), (-1.0, 1.0), (0.85, 1.05), (1.0, 1.08)),
        Style("hot", (0.95, 1.25), (1.0, 3.5), (0.95, 1.2), (1.02, 1.1)),
    ),
}
# How much of its draw each take keeps. Retakes fall back to the fitted delivery, which passes the gate most often.
_SHARE_BY_TAKE = {1: 1.0, 2: 0.5}


def draw_delivery(line: Line) -> Delivery:
    """Draw from the line's seed. Mandarin keeps the fitted delivery, since its pitch carries the words."""
    styles, share = STYLES.get(line.emotion or ""), _SHARE_BY_TAKE.get(line.take)
    if not styles or not share or line.language != "en":
        return Delivery()
    draw = random.Random(line.seed).random  # the one method whose sequence Python promises to keep
    style = styles[int(draw() * len(styles))]

    def within(limits: Range, fitted: float) -> float:
        low, high = limits
        return round(fitted + share * (low + draw() * (high - low) - fitted), 2)

    return Delivery(
        style.name,
        timbre=within(style.timbre, 1),
        pitch_shift=within(style.pitch_shift, 0),
        pitch_range=within(style.pitch_range, 1),
        pace=within(style.pace, 1),
    )
