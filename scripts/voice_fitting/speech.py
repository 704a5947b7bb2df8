"""A line's prosody, and a short stretch of its sound, with gradients in the style."""

import numpy as np
import torch
from torch import Tensor

from voice_fitting.network import Network

_STRETCH, _SILENCE = 120, 16  # in half frames of 12.5 ms


class Utterance:
    def __init__(self, network: Network, symbols: str, style: Tensor, speed: float) -> None:
        self._network, self._symbols, self._style = network, symbols, style
        durations, states = network.durations(symbols, style)
        self.tokens = torch.repeat_interleave((durations.detach() / speed).round().clamp(min=1).long())
        self._pitch, self._energy = network.contours(states[self.tokens], style)
        self._voiced = torch.nonzero(self._pitch[:, 0] > 60)[:, 0]
        semitones = 12 * torch.log2(self._pitch[self._voiced, 0] / 100)
        level = semitones.mean()
        # Pitch level and range in semitones, and the length of the words as a logarithm.
        self.prosody = torch.stack([level, (semitones - level).abs().mean(), durations[1:-2].sum().log()])

    def stretch(self, place: float) -> tuple[Tensor, Tensor]:
        """1.5 s of the speech at 16 kHz, from `place` between 0 and 1, and the token of each 20 ms of it.

        The generator is most of the cost. It normalises over time, so it is also given its usual share of silence.
        """
        first, last = int(self._voiced[0]), int(self._voiced[-1])
        start = min(first + int(place * max(0, last - first - _STRETCH)), len(self._pitch) - _STRETCH)
        frames = torch.cat([torch.arange(start, start + _STRETCH), torch.arange(-_SILENCE, 0)])
        sounds = self._network.read(self._symbols)[1][self.tokens]
        decoded = self._network.decode(sounds, self._pitch, self._energy, self._style)
        samples = self._network.generate(decoded[frames], self._pitch[frames], self._style)[: 300 * _STRETCH]
        resampled = torch.fft.irfft(torch.fft.rfft(samples), 200 * _STRETCH)
        return resampled, self.tokens[((start + 1.6 * torch.arange(75)) / 2).long()]


def roughened(samples: Tensor, random: np.random.Generator) -> Tensor:
    """A slight tilt and hiss, so that nothing is gained from detail that a recording would lose."""
    noise = torch.tensor(random.standard_normal(len(samples)), dtype=torch.float32)
    tilted = samples + random.uniform(-0.15, 0.15) * samples.roll(1)
    return tilted + noise * samples.detach().std() * 10 ** random.uniform(-3.5, -2)
