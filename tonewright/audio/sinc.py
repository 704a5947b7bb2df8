"""Resample as torchaudio does by default, for features that must match those of a model's own tools."""

import math

import numpy as np
import scipy  # it loads each subpackage on first use

from tonewright.audio.clip import Clip

_ZERO_CROSSINGS, _ROLLOFF = 6, 0.99


def sinc_resampled(clip: Clip, rate: int) -> Clip:
    """Resample with a short Hann-windowed sinc. `Clip.resampled` sounds better, but its top mel bands differ."""
    if clip.rate == rate:
        return clip
    divisor = math.gcd(clip.rate, rate)
    up, down = rate // divisor, clip.rate // divisor
    cutoff = _ROLLOFF / max(up, down)
    reach = int(_ZERO_CROSSINGS / cutoff)
    time = np.arange(-reach, reach + 1) * cutoff
    taps = cutoff * np.sinc(time) * np.cos(np.pi * time / (2 * _ZERO_CROSSINGS)) ** 2
    length = math.ceil(np.float32(len(clip.samples) * up / down))  # torchaudio rounds this in single precision
    samples = scipy.signal.resample_poly(clip.samples.astype(np.float64), up, down, window=taps)
    return Clip(samples[:length].astype(np.float32), rate)
