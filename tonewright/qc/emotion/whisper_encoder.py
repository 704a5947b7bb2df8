"""Whisper-base's encoder in numpy, for its inner layers, which CTranslate2 does not expose."""

import math

import numpy as np
from scipy.special import erf

from tonewright.audio import mel
from tonewright.audio.clip import Clip
from tonewright.audio.levels import levelled, trimmed
from tonewright.backends.hub.downloads import WHISPER_BASE, ModelSource, pinned_revision
from tonewright.backends.hub.weights import Tensor, tensors

_HEADS = 8
# The encoder knows each frame's position, and acted sadness is slow, so a long clip heard whole sounds sad.
_PIECE_SECONDS = 3
_LAYERS = (3, 4, 5, 6)


class WhisperEncoder:
    """Turns a clip into the feature vector that the embedded emotion classifier reads."""

    def __init__(self) -> None:
        source = ModelSource(WHISPER_BASE, pinned_revision(WHISPER_BASE))
        self._weights = dict(tensors(source.fetch("*.json", "*.safetensors"), "model.encoder."))

    def features(self, clip: Clip) -> Tensor:
        """Layers 3 to 6 averaged over time, with the clip's edge silence and level removed."""
        samples = levelled(trimmed(clip.resampled(mel.RATE))).samples
        pieces = np.array_split(samples, math.ceil(len(samples) / (_PIECE_SECONDS * mel.RATE)) or 1)
        return np.asarray(np.mean([self._encode(piece) for piece in pieces], axis=0))

    def _encode(self, samples: Tensor) -> Tensor:
        x = self._convolve(self._convolve(mel.log_mel(samples).T, "conv1", 1), "conv2", 2)
        x = x + self._weights["embed_positions.weight"][: len(x)]
        means = []
        for layer in range(max(_LAYERS)):
            at = f"layers.{layer}"
            x = x + self._attend(self._norm(x, f"{at}.self_attn_layer_norm"), f"{at}.self_attn")
            hidden = _gelu(self._linear(self._norm(x, f"{at}.final_layer_norm"), f"{at}.fc1"))
            x = x + self._linear(hidden, f"{at}.fc2")
            means.append(x.mean(axis=0))
        return np.concatenate([means[layer - 1] for layer in _LAYERS])

    def _convolve(self, x: Tensor, name: str, stride: int) -> Tensor:
        kernel = self._weights[f"{name}.weight"]
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        flat = windows.reshape(len(windows), -1)
        return _gelu(flat @ kernel.reshape(len(kernel), -1).T + self._weights[f"{name}.bias"])

    def _attend(self, x: Tensor, name: str) -> Tensor:
        q, k, v = (self._linear(x, f"{name}.{p}_proj").reshape(len(x), _HEADS, -1).swapaxes(0, 1) for p in "qkv")
        scores = q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = weights @ v / weights.sum(axis=-1, keepdims=True)
        return self._linear(mixed.swapaxes(0, 1).reshape(x.shape), f"{name}.out_proj")

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return x @ self._weights[f"{name}.weight"].T + self._weights.get(f"{name}.bias", 0)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        unit: Tensor = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5)
        return unit * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _gelu(x: Tensor) -> Tensor:
    activated: Tensor = 0.5 * x * (1 + erf(x * 0.5**0.5))
    return activated
