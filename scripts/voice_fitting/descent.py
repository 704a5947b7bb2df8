"""What the descents in timbre share: whose turn it is, their speech, and a step of steady length."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from voice_fitting import ears
from voice_fitting.network import Network
from voice_fitting.schedule import SPEEDS
from voice_fitting.speech import Utterance
from voice_fitting.work import Record

TIMBRE = slice(0, 128)
_CLEAR_GENDER = 0.7  # most stock voices lie between 0.7 and 1


def gender_scale(stock: dict[str, Tensor]) -> Tensor:
    """Weights and a bias that take a speaker vector to 1 for a woman and -1 for a man, from stock voices' speech."""
    heard = torch.stack([ears.speaker(samples) for samples in stock.values()])
    signs = torch.tensor([1.0 if name[1] == "f" else -1.0 for name in stock])
    rest = heard - heard.mean(0)
    weights = torch.linalg.solve(rest.T @ rest + 0.3 * torch.eye(rest.shape[1]), rest.T @ signs)
    return torch.cat([weights, (signs.mean() - heard.mean(0) @ weights)[None]])


@dataclass(frozen=True)
class Speakers:
    network: Network
    axes: Tensor  # of the timbre alone
    voices: dict[str, Record]  # each one's gender and style: the women, then as many men
    sentences: list[str]  # as phonemes
    gender: Tensor  # from `gender_scale`

    def alike(self, name: str) -> list[str]:
        return [each for each, voice in self.voices.items() if voice["gender"] == self.voices[name]["gender"]]

    def turn(self, step: int, random: np.random.Generator) -> tuple[str, int, float]:
        """A voice, women and men by turns, with a sentence and a place in it."""
        half = len(self.voices) // 2
        name = list(self.voices)[step % 2 * half + step // 2 % half]
        return name, int(random.integers(len(self.sentences))), random.random()

    def astray(self, name: str, heard: Tensor) -> Tensor:
        """A loss for not being clearly of its gender, which is otherwise the easiest way to be unlike its rivals."""
        sign = 1 if self.voices[name]["gender"] == "female" else -1
        return (_CLEAR_GENDER - sign * (heard @ self.gender[:-1] + self.gender[-1])).relu().square()

    def speak(self, name: str, sentence: int, emotion: str, offset: Tensor) -> Utterance:
        return Utterance(self.network, self.sentences[sentence], self.voices[name]["style"] + offset, SPEEDS[emotion])

    def hear(self, name: str, sentence: int, emotion: str, offset: Tensor, place: float) -> Tensor:
        return ears.speaker(self.speak(name, sentence, emotion, offset).stretch(place)[0])


def downhill(loss: Tensor, move: Tensor, state: Record) -> Tensor:
    """The gradient is measured against its usual size, which `state` keeps, and a freak one is cut short."""
    (slope,) = torch.autograd.grad(loss, move)
    state["size"] = 0.15 * slope.norm() + 0.85 * state.get("size", slope.norm())
    return -slope / max(state["size"], slope.norm() / 1.5)


def report(title: str, notes: Record) -> None:
    figures = (f"{note} {torch.as_tensor(value).detach().double().numpy().round(2)}" for note, value in notes.items())
    print(title, *figures, flush=True)
