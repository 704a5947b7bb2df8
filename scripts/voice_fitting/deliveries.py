"""Fit each emotion's offset to the style by gradient descent through Kokoro, then tune it to each voice's pitch."""

import numpy as np
import torch
from torch import Tensor

from voice_fitting.actors import EMOTIONS
from voice_fitting.descent import report
from voice_fitting.network import Network
from voice_fitting.objective import Objective
from voice_fitting.schedule import PITCH_LIMITS, PITCH_RANGES, PITCH_SHIFTS, SPEEDS, STAGES, Stage
from voice_fitting.speech import Utterance, roughened
from voice_fitting.work import Record, Work

_DECAY = 0.015
_OTHER_GENDER = 0.65  # how much of a step it shares


def style_axes(stock: Tensor) -> Tensor:
    """The principal axes of each half of the stock styles, timbre then prosody, scaled to their spread.

    The scale has a ceiling, as the first axes say who is speaking, and a floor, to reach beyond the stock voices.
    """
    blocks = []
    for half in stock.chunk(2, dim=1):
        variances, directions = torch.linalg.eigh(half.T.cov())
        spread = variances.clamp(min=0).sqrt()
        blocks.append((directions * spread.clamp(0.7 * spread[-24], spread[-14])).T)
    return torch.block_diag(*blocks)


class Deliveries:
    def __init__(
        self, network: Network, axes: Tensor, voices: dict[str, Record], sentences: list[str], work: Work
    ) -> None:
        """`voices` gives each one's gender and style; `sentences` are phonemes."""
        self._network, self._axes, self._voices, self._sentences, self._work = network, axes, voices, sentences, work

    def fit(self, emotion: str, objective: Objective, names: list[str]) -> dict[str, Tensor]:
        """Each voice's offset along the axes. Only `names` speak, except in a personal stage."""
        fresh = {"step": 0, "size": None, "offsets": {gender: torch.zeros(256) for gender in PITCH_LIMITS}}
        state: Record = self._work.load(f"descent-{emotion}") or fresh
        own = state.setdefault("own", {name: torch.zeros(256) for name in self._voices})
        steps = [(stage, length) for stage in STAGES[emotion] for length in stage.lengths()]
        for step, (stage, length) in list(enumerate(steps))[state["step"] :]:
            random, gender = np.random.default_rng([EMOTIONS.index(emotion), step]), list(PITCH_LIMITS)[step % 2]
            alike = [name for name, voice in self._voices.items() if voice["gender"] == gender]
            drawn = str(random.choice([name for name in alike if name in names]))
            name = alike[step // 2 % len(alike)] if stage.personal else drawn
            sentence = int(random.integers(len(self._sentences)))

            offset = (state["offsets"][gender] + own[name]).requires_grad_()
            spoken = self._speak(name, sentence, emotion, offset)
            correction = _correction(spoken.prosody, self._prosody_wanted(name, sentence, emotion, stage), offset)
            samples, tokens = spoken.stretch(random.random())
            loss, notes = objective(roughened(samples, random), tokens, name, sentence, emotion, stage.gate)
            # Each half of the gradient is measured against its own usual size, and a freak one is cut short.
            halves = torch.autograd.grad(loss, offset)[0].view(2, -1)
            size = halves.norm(dim=1)
            state["size"] = 0.15 * size + 0.85 * state["size"] if step else size
            downhill = -(halves / torch.maximum(state["size"], size / 1.5)[:, None]).flatten()
            for each, moved in state["offsets"].items():
                share = 1 if each == gender else _OTHER_GENDER
                moved += share * (length * downhill + 0.25 * correction) - _DECAY * length * moved
            own[name] += stage.personal * downhill

            self._work.save(f"descent-{emotion}", state | {"step": step + 1})
            notes |= {"prosody": spoken.prosody, "length": offset.view(2, -1).norm(dim=1)}
            report(f"{step} {emotion} {name}", notes)
        return {name: state["offsets"][voice["gender"]] + own[name] for name, voice in self._voices.items()}

    def tuned(self, name: str, emotion: str, offset: Tensor) -> Tensor:
        """The offset in the style's own terms, with this voice's pitch and pace brought to their marks."""
        for sentences in ((0, 1), (2, 3)):
            offset = offset.detach().requires_grad_()
            found = sum(self._speak(name, at, emotion, offset).prosody for at in sentences) / len(sentences)
            wanted = sum(self._prosody_wanted(name, at, emotion, STAGES[emotion][-1]) for at in sentences)
            offset = offset + 0.7 * _correction(found, wanted / len(sentences), offset)
        return offset.detach() @ self._axes

    def _speak(self, name: str, sentence: int, emotion: str, offset: Tensor) -> Utterance:
        style = self._voices[name]["style"] + offset @ self._axes
        return Utterance(self._network, self._sentences[sentence], style, SPEEDS[emotion])

    def _prosody_wanted(self, name: str, sentence: int, emotion: str, stage: Stage) -> Tensor:
        def plain() -> Tensor:
            return self._speak(name, sentence, "neutral", torch.zeros(256)).prosody

        level, _, length = self._work.once(f"prosody-{name}-{sentence}", plain)
        low, high = 12 * np.log2(np.array(PITCH_LIMITS[self._voices[name]["gender"]]) / 100)
        level = (level + PITCH_SHIFTS[emotion]).clamp(low, high) + stage.lift
        return torch.stack([level, torch.tensor(PITCH_RANGES[emotion]), length])


def _correction(found: Tensor, wanted: Tensor, offset: Tensor) -> Tensor:
    """The shortest change of the offset that would bring the prosody to its marks, damped where it is costly."""
    units = torch.tensor([1.0, 0.7, 0.08])
    slopes = torch.stack([torch.autograd.grad(value, offset, retain_graph=True)[0] for value in found / units])
    return slopes.T @ torch.linalg.solve(slopes @ slopes.T + 0.15 * torch.eye(3), (wanted - found.detach()) / units)
