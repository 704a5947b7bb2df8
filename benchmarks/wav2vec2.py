"""Features from the first layers of wav2vec2-base, in NumPy. Neither the gate nor the voices' fit uses this encoder."""

from functools import cache

import numpy as np
from measuring import remembered
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf

from tonewright.audio.clip import Clip
from tonewright.audio.levels import levelled, trimmed
from tonewright.backends.hub.downloads import ModelSource
from tonewright.backends.hub.weights import tensors

WAV2VEC2 = ModelSource("facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156")
LAYERS, HEADS, POSITION_GROUPS = 4, 12, 16
STRIDES = (5, 2, 2, 2, 2, 2, 2)


@remembered
def wav2vec2_features(clip: Clip) -> np.ndarray:
    """Layers 1 to 4 averaged over time, with the clip's edge silence and level removed."""
    x = levelled(trimmed(clip.resampled(16_000)), rms=1.0).samples[:, None]
    for layer, stride in enumerate(STRIDES):
        at = f"feature_extractor.conv_layers.{layer}"
        x = convolve(x, weights()[f"{at}.conv.weight"], stride)
        x = gelu(x if layer else norm(x, f"{at}.layer_norm", axis=0))
    x = linear(norm(x, "feature_projection.layer_norm"), "feature_projection.projection")
    x, means = norm(x + positions(x), "encoder.layer_norm"), []
    for at in (f"encoder.layers.{layer}" for layer in range(LAYERS)):
        x = norm(x + attend(x, f"{at}.attention"), f"{at}.layer_norm")
        hidden = gelu(linear(x, f"{at}.feed_forward.intermediate_dense"))
        x = norm(x + linear(hidden, f"{at}.feed_forward.output_dense"), f"{at}.final_layer_norm")
        means.append(x.mean(axis=0))
    return np.concatenate(means)


@cache
def weights() -> dict[str, np.ndarray]:
    found = dict(tensors(WAV2VEC2.fetch("*.json", "*.safetensors"), "wav2vec2."))
    size, direction = (found[f"encoder.pos_conv_embed.conv.weight_{part}"] for part in "gv")
    return found | {"positions": size * direction / np.linalg.norm(direction, axis=(0, 1), keepdims=True)}


def positions(x: np.ndarray) -> np.ndarray:
    kernels = np.split(weights()["positions"], POSITION_GROUPS)
    groups = np.split(np.pad(x, ((64, 63), (0, 0))), POSITION_GROUPS, axis=1)
    convolved = np.hstack([convolve(group, kernel, 1) for group, kernel in zip(groups, kernels, strict=True)])
    return gelu(convolved + weights()["encoder.pos_conv_embed.conv.bias"])


def attend(x: np.ndarray, name: str) -> np.ndarray:
    q, k, v = (linear(x, f"{name}.{part}_proj").reshape(len(x), HEADS, -1).swapaxes(0, 1) for part in "qkv")
    scores = q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return linear((odds @ v / odds.sum(axis=-1, keepdims=True)).swapaxes(0, 1).reshape(x.shape), f"{name}.out_proj")


def convolve(x: np.ndarray, kernel: np.ndarray, stride: int) -> np.ndarray:
    windows = sliding_window_view(x, kernel.shape[-1], axis=0)[::stride]
    return windows.reshape(len(windows), -1) @ kernel.reshape(len(kernel), -1).T


def linear(x: np.ndarray, name: str) -> np.ndarray:
    return x @ weights()[f"{name}.weight"].T + weights()[f"{name}.bias"]


def norm(x: np.ndarray, name: str, axis: int = -1) -> np.ndarray:
    unit = (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-5)
    return unit * weights()[f"{name}.weight"] + weights()[f"{name}.bias"]


def gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + erf(x * 0.5**0.5))
