"""Set the voices apart: move each one's timbre away from its nearest rivals, while its neutral speech stays neutral."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from voice_fitting import ears
from voice_fitting.descent import TIMBRE, Speakers, downhill, report
from voice_fitting.objective import Objective
from voice_fitting.schedule import APART
from voice_fitting.speech import roughened
from voice_fitting.work import Record, Work

_SPREAD = 0.2  # the first move, as a share of the way from the gender's mean
_PRICE = 1.0  # of likeness to the rivals
_NEAREST = 25  # sharpens the soft maximum over the rivals
_MEMORY = 0.7  # of a voice's profile, at each new hearing


def set_apart(speakers: Speakers, neutral: dict[str, Tensor], objective: Objective, work: Work) -> dict[str, Tensor]:
    """What to add to each voice's style, in every emotion."""
    starts = {}
    for name in speakers.voices:
        centre = torch.stack([speakers.voices[each]["style"] for each in speakers.alike(name)]).mean(0)
        starts[name] = torch.zeros(256)
        starts[name][TIMBRE] = _SPREAD * (speakers.voices[name]["style"] - centre)[TIMBRE]

    def profile(name: str) -> Tensor:
        return sum(speakers.hear(name, at, "neutral", neutral[name] + starts[name], 0.5) for at in (0, 1)) / 2

    state: Record = work.load("apart") or {
        "step": 0,
        "moves": {name: torch.zeros(128) for name in starts},
        "profiles": {name: profile(name) for name in starts},
    }
    moves, profiles = state["moves"], state["profiles"]
    for step, length in list(enumerate(APART.lengths()))[state["step"] :]:
        random = np.random.default_rng(step)
        name, sentence, place = speakers.turn(step, random)
        move = moves[name].clone().requires_grad_()
        offset = neutral[name] + starts[name] + move @ speakers.axes
        samples, tokens = speakers.speak(name, sentence, "neutral", offset).stretch(place)
        loss, notes = objective(roughened(samples, random), tokens, name, sentence, "neutral", APART.gate)
        heard = ears.speaker(samples)
        rivals = functional.normalize(torch.stack([profiles[each] for each in speakers.alike(name) if each != name]))
        # Against its own profile too, or merely sounding odd would count as being unlike the rest.
        lead = heard @ functional.normalize(profiles[name], dim=0) - (_NEAREST * rivals @ heard).logsumexp(0) / _NEAREST
        astray = speakers.astray(name, heard)
        moves[name] += length * downhill(loss + astray - _PRICE * lead, move, state)
        profiles[name] = _MEMORY * profiles[name] + (1 - _MEMORY) * heard.detach()
        work.save("apart", state | {"step": step + 1})
        report(f"{step} apart {name}", notes | {"astray": astray, "lead": lead, "nearest": (rivals @ heard).max()})
    return {name: start + moves[name] @ speakers.axes for name, start in starts.items()}
