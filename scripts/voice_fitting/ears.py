"""What the fit hears in 16 kHz samples, in torch: the spectrum, two Whisper encoders, and who is speaking."""

import importlib.metadata
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tonewright.audio import mel
from tonewright.audio.clip import Clip
from tonewright.audio.levels import trimmed
from tonewright.backends.hub.downloads import ModelSource, pinned_revision
from tonewright.backends.hub.weights import tensors

WINDOW = 24_000  # 1.5 s: every emotion is judged on the same length, since acted sadness makes long clips
_FIRST_POSITION = 25  # centres a window in the stretch that the gate hears at once
_LAYERS = {"base": 6, "small": 8}


def samples_of(clip: Clip) -> Tensor:
    return torch.tensor(trimmed(clip.resampled(mel.RATE)).samples)


def windows(samples: Tensor) -> list[Tensor]:
    starts = np.linspace(0, max(0, len(samples) - WINDOW), max(1, round(len(samples) / WINDOW)))
    return [samples[int(start) : int(start) + WINDOW] for start in starts]


def hear(samples: Tensor) -> tuple[dict[str, Tensor], Tensor]:
    """Features by the name of their listener, and the deepest layer frame by frame, which holds the sounds."""
    log = _mel_power(samples, 80, rms=0.05)[:, :-1].clamp(min=1e-10).log10()
    log = (torch.maximum(log, log.max().detach() - 8) + 4) / 4
    base, small = _whisper("base", log), _whisper("small", log)
    features = {
        "spectrum": torch.cat([log.mean(1), log.std(1), log.diff(dim=1).abs().mean(1)]),
        "base_low": base[:2].mean(1).flatten(),
        "base_high": base[2:].mean(1).flatten(),  # the gate's own features
        "small_low": small[:4].mean(1).flatten(),
        "small_high": small[4:].mean(1).flatten(),
    }
    return features, small[-1]


def speaker(samples: Tensor) -> Tensor:
    """A unit vector from Resemblyzer's GE2E encoder, whose package is needed only for its weights."""
    lstm, weight, bias = _speaker_encoder()
    pieces = torch.stack([_mel_power(window, 40, rms=10**-1.5).T for window in windows(samples)], 1)
    each = functional.normalize(functional.linear(lstm(pieces)[0][-1], weight, bias).relu())
    return functional.normalize(each.mean(0), dim=0)


def pitches(samples: Tensor) -> np.ndarray:
    """In semitones above 100 Hz, by autocorrelation, for each loud, periodic frame."""
    frames = np.lib.stride_tricks.sliding_window_view(Clip(samples.numpy(), mel.RATE).resampled(8000).samples, 400)
    window, lags = np.hanning(400), np.arange(16, 130)
    power, taper = (np.fft.irfft(np.abs(np.fft.rfft(x, 1024)) ** 2)[..., :130] for x in (frames[::80] * window, window))
    loud = power[power[:, 0] > 0.05 * power[:, 0].max()]
    match = (loud / loud[:, :1] / (taper / taper[0]))[:, lags] - 0.05 * np.log2(lags / 16)
    periodic = match.max(axis=1) >= min(0.5, match.max())
    return np.asarray(12 * np.log2(80 / lags[match.argmax(axis=1)[periodic]]))


def _mel_power(samples: Tensor, bands: int, rms: float) -> Tensor:
    levelled = samples * rms / samples.square().mean().sqrt()
    spectrum = torch.stft(levelled, 400, 160, window=torch.hann_window(400), return_complex=True)
    power = torch.tensor(mel._filters(bands), dtype=torch.float32) @ torch.view_as_real(spectrum).square().sum(-1)
    # The same values, but what is 45 dB below the peak has little gradient: a logarithm would let it rule.
    audible = (power / (power + 3e-5 * power.max())).detach()
    return power.detach() + audible * (power - power.detach())


def _whisper(size: str, log_mel: Tensor) -> Tensor:
    weights = _whisper_weights(size)

    def apply(function: Any, x: Tensor, name: str, **options: Any) -> Tensor:
        return function(x, weight=weights[f"{name}.weight"], bias=weights.get(f"{name}.bias"), **options)

    x = functional.gelu(apply(functional.conv1d, log_mel, "conv1", padding=1))
    x = functional.gelu(apply(functional.conv1d, x, "conv2", padding=1, stride=2)).T
    x, layers = x + weights["embed_positions.weight"][_FIRST_POSITION:][: len(x)], []
    for at in (f"layers.{layer}" for layer in range(_LAYERS[size])):
        y = apply(functional.layer_norm, x, f"{at}.self_attn_layer_norm", normalized_shape=x.shape[1:])
        heads = (apply(functional.linear, y, f"{at}.self_attn.{p}_proj").unflatten(1, (-1, 64)) for p in "qkv")
        y = functional.scaled_dot_product_attention(*(head.transpose(0, 1) for head in heads))
        x = x + apply(functional.linear, y.transpose(0, 1).flatten(1), f"{at}.self_attn.out_proj")
        y = apply(functional.layer_norm, x, f"{at}.final_layer_norm", normalized_shape=x.shape[1:])
        x = x + apply(functional.linear, functional.gelu(apply(functional.linear, y, f"{at}.fc1")), f"{at}.fc2")
        layers.append(x)
    return torch.stack(layers)


@cache
def _whisper_weights(size: str) -> dict[str, Tensor]:
    name = f"openai/whisper-{size}"
    folder = ModelSource(name, pinned_revision(name)).fetch("*.json", "*.safetensors")
    return {key: torch.tensor(value) for key, value in tensors(folder, "model.encoder.")}


@cache
def _speaker_encoder() -> tuple[torch.nn.LSTM, Tensor, Tensor]:
    file = importlib.metadata.distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
    state = torch.load(file, map_location="cpu")["model_state"]
    lstm = torch.nn.LSTM(40, 256, 3).requires_grad_(False)
    lstm.load_state_dict({key.removeprefix("lstm."): value for key, value in state.items() if key.startswith("lstm.")})
    return lstm, state["linear.weight"], state["linear.bias"]
