"""What a delivery is judged on: emotion for five listeners and the gate, the same speaker, and the same sounds."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tonewright.qc.emotion import embedded as listener
from voice_fitting import ears
from voice_fitting.actors import EMOTIONS
from voice_fitting.work import Record

# Beside 1 for all the listeners together. The gradient of the sounds is mostly noise, and more of it drowns the rest.
_WEIGHTS = {"speaker": 3.5, "sounds": 0.2}
_SAME_SPEAKER = 0.8  # a cosine, which plain speech just passes
_GATE_MARGIN = 2.0  # in logits: about what a change of sentence can cost
# How much of the gap between Kokoro's plain speech and the actors' neutral is put down to microphone and language.
_BIAS = {"spectrum": 1.0, "base_low": 0.5, "small_low": 0.5, "base_high": 0.5, "small_high": 0.5}


class Objective:
    def __init__(self, rulers: dict[str, dict[str, Tensor]], plain: list[Record], others: list[Record]) -> None:
        """`plain` holds what was heard in each sentence, spoken with no steering; `others`, more voices."""
        self._rulers, self._plain, self._speakers = rulers, plain, plain + others
        gate = np.load(Path(listener.__file__).with_suffix(".npz"))
        order = [list(gate["emotions"]).index(emotion) for emotion in EMOTIONS]
        self._gate = [torch.tensor(gate[name][order], dtype=torch.float32) for name in ("weights", "bias")]

    def __call__(
        self, samples: Tensor, tokens: Tensor, voice: str, sentence: int, emotion: str, gate_weight: float
    ) -> tuple[Tensor, Record]:
        features, frames = ears.hear(samples)
        asked = EMOTIONS.index(emotion)
        others = [at for at in range(len(EMOTIONS)) if at != asked]
        reached = torch.stack([self._reached(name, x, voice, asked)[others] for name, x in features.items()])
        logits = functional.linear(features["base_high"], *self._gate) - _GATE_MARGIN * torch.eye(4)[asked]
        own = functional.normalize(sum(each["speaker"] for each in self._speakers if each["voice"] == voice), dim=0)
        likeness = ears.speaker(samples) @ own
        expected = self._plain[sentence]["sounds"][tokens]
        losses = {
            "gate": -logits.log_softmax(0)[asked],
            "speaker": (_SAME_SPEAKER - likeness).relu().square(),
            # With each mean taken out, as the delivery may move that.
            "sounds": 1 - functional.cosine_similarity(frames - frames.mean(0), expected - expected.mean(0)).mean(),
        }
        weights = _WEIGHTS | {"gate": gate_weight}
        loss = (1 - reached).relu().square().mean() + sum(weights[name] * losses[name] for name in losses)
        return loss, losses | {"speaker": likeness, "listeners": reached.mean(1), "against": reached.mean(0)}

    def _reached(self, name: str, features: Tensor, voice: str, asked: int) -> Tensor:
        """How far the features have come from each emotion toward the one asked for, where actors come to 1."""
        means, axes = self._rulers[name]["means"], self._rulers[name]["axes"]
        plain = torch.stack([each["features"][name] for each in self._plain]).mean(0)
        return ((features - _BIAS[name] * (plain - means[0]) - means) * axes[asked]).sum(1)
