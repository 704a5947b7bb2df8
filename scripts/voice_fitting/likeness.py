"""Win each voice's identity back: refit the timbre of an emotion, held close to the voice's own neutral speech.

The first descent goes as far as EmoDB's actors, and a speaker encoder hardly knows those actors again either.
Prosody costs little likeness, so it stays as fitted.
"""

import math

import numpy as np
import torch
from torch import Tensor

from voice_fitting import ears
from voice_fitting.descent import TIMBRE, Speakers, downhill, report
from voice_fitting.objective import Objective
from voice_fitting.schedule import LIKENESS
from voice_fitting.speech import roughened
from voice_fitting.work import Record, Work

_OTHER_GENDER = 0.5  # how much of a step it shares
_FIRST_PRICE, _PRICE_RATE = 2.5, 1.0
_OVERSHOOT = 1.1  # without it, the gate takes about one emotional line in six for neutral


def hold_likeness(
    speakers: Speakers, offsets: dict[str, Record], emotion: str, objective: Objective, names: list[str], work: Work
) -> dict[str, Tensor]:
    """Each voice's new offset, from `offsets` by emotion and voice. Only `names` move what a gender shares."""
    stage, neutral, starts = LIKENESS[emotion], offsets["neutral"], {}
    for name, offset in offsets[emotion].items():
        starts[name] = offset.clone()
        starts[name][TIMBRE] = neutral[name].lerp(offset, stage.start)[TIMBRE]
    genders = {name: voice["gender"] for name, voice in speakers.voices.items()}
    fresh = {
        "step": 0,
        "price": _FIRST_PRICE,
        "moves": {key: torch.zeros(128) for key in [*genders, *genders.values()]},
    }
    state: Record = work.load(f"likeness-{emotion}") or fresh
    moves = state["moves"]

    for step, length in list(enumerate(stage.lengths()))[state["step"] :]:
        random = np.random.default_rng(step)
        name, sentence, place = speakers.turn(step, random)
        # The same words in neutral speech, so that what differs is the delivery and not the sounds.
        itself = work.once(f"itself-{step}", speakers.hear, name, sentence, "neutral", neutral[name], place)
        move = (moves[genders[name]] + moves[name]).requires_grad_()
        samples, tokens = speakers.speak(name, sentence, emotion, starts[name] + move @ speakers.axes).stretch(place)
        loss, notes = objective(roughened(samples, random), tokens, name, sentence, emotion, stage.gate)
        heard = ears.speaker(samples)
        likeness = heard @ itself
        stride = length * downhill(loss + speakers.astray(name, heard) - state["price"] * likeness, move, state)
        moves[name] += stage.personal * stride
        if name in names:
            for gender in set(genders.values()):
                moves[gender] += stride * (1 if gender == genders[name] else _OTHER_GENDER)
            # Likeness counts for more while it is under its mark, so the emotion gets whatever the mark leaves.
            state["price"] *= math.exp(_PRICE_RATE * (stage.mark - likeness.item()))
        work.save(f"likeness-{emotion}", state | {"step": step + 1})
        report(f"{step} {emotion} {name}", notes | {"likeness": likeness, "price": state["price"]})
    fitted = {name: start + (moves[genders[name]] + moves[name]) @ speakers.axes for name, start in starts.items()}
    for name, offset in fitted.items():
        offset[TIMBRE] = neutral[name].lerp(offset, _OVERSHOOT)[TIMBRE]
    return fitted
