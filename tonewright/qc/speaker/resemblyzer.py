"""`kind: resemblyzer`: Resemble AI's GE2E speaker encoder (Wan et al., 2018), run in NumPy."""

from functools import cached_property

import numpy as np
from scipy.ndimage import binary_dilation
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from tonewright.audio import mel
from tonewright.audio.clip import Clip, Samples
from tonewright.audio.levels import active_frames, frame_levels, frame_size, levelled
from tonewright.backends.base import Identity
from tonewright.backends.packaged import PackagedBackend
from tonewright.qc.base import SpeakerEncoder
from tonewright.qc.speaker.checkpoint import read_checkpoint

_BANDS, _LAYERS, _WINDOW, _STEP = 40, 3, 160, 77  # the last two in frames of 10 ms
_RMS = 10 ** (-30 / 20)  # the network takes power, not its logarithm, so the level matters
_PAUSE_FRAMES = 4  # kept on each side of speech


class Resemblyzer(PackagedBackend, SpeakerEncoder):
    """Averages a three-layer LSTM's embeddings over windows of 1.6 s. Pauses are found by level, not by WebRTC."""

    package, file = "resemblyzer", "resemblyzer/pretrained.pt"
    sha256 = "39373b86598fa3da9fcddee6142382efe09777e8d37dc9c0561f41f0070f134e"
    install = "pip install --no-deps --force-reinstall resemblyzer==0.1.4"
    same_person = 0.95  # benchmarks/speaker_check.py measures its error rates

    @property
    def identity(self) -> Identity:
        return Identity("resemble-ai/Resemblyzer", self.sha256[:16], "Apache-2.0")

    def embed(self, clip: Clip) -> Samples:
        speech = levelled(_without_long_pauses(clip.resampled(mel.RATE)), _RMS)
        frames, weights = mel.mel_power(speech.samples, _BANDS), self._weights
        last = max(0, len(frames) - _WINDOW)
        starts = np.linspace(0, last, 1 + -(-last // _STEP)).astype(int)
        sequence = np.stack([frames[at : at + _WINDOW] for at in starts], axis=1)
        with self._thread_pools.limit(limits=1, user_api="blas"):  # the products are too small to share out
            for layer in range(_LAYERS):
                parts = (weights[f"lstm.{name}_l{layer}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"))
                sequence = _lstm(sequence, *parts)
            each = np.maximum(sequence[-1] @ weights["linear.weight"].T + weights["linear.bias"], 0)
        return np.asarray((each / (np.linalg.norm(each, axis=1, keepdims=True) + 1e-9)).mean(axis=0))

    @cached_property
    def _weights(self) -> dict[str, Samples]:
        return read_checkpoint(self.weights_path(), "model_state")

    @cached_property
    def _thread_pools(self) -> ThreadpoolController:
        return ThreadpoolController()


def _without_long_pauses(clip: Clip) -> Clip:
    levels = frame_levels(clip)
    kept = binary_dilation(np.isin(np.arange(len(levels)), active_frames(levels)), iterations=_PAUSE_FRAMES)
    return Clip(clip.samples[np.repeat(kept, frame_size(clip))[: len(clip.samples)]], clip.rate)


def _lstm(sequence: Samples, from_input: Samples, from_state: Samples, *biases: Samples) -> Samples:
    """One layer over time x windows x features, with the gates in PyTorch's order."""
    steps, windows, features = sequence.shape
    driven = (sequence.reshape(-1, features) @ from_input.T + sum(biases)).reshape(steps, windows, -1)
    state = cell = np.zeros((windows, from_state.shape[1]), np.float32)
    states = []
    for inputs in driven:
        admit, forget, new, emit = np.split(inputs + (from_state @ state.T).T, 4, axis=1)
        cell = expit(forget) * cell + expit(admit) * np.tanh(new)
        states.append(state := expit(emit) * np.tanh(cell))
    return np.stack(states)
