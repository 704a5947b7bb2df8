"""Loudness as ITU-R BS.1770 measures it, and the gain that reaches a target without clipping."""

import math

import numpy as np
import scipy  # it loads each subpackage on first use

from tonewright.audio.clip import Clip, Samples

CEILING = 0.89  # 1 dB below full scale, which leaves room for a later resampling
_LIMITER_SECONDS = 0.02  # longer than a pitch period, so the waveform keeps its shape
_GATE_SECONDS = 0.5


def lufs(clip: Clip) -> float:
    """Return the loudness, or minus infinity for silence. A very short clip is measured as if repeated."""
    import pyloudnorm

    samples = np.resize(clip.samples, max(len(clip.samples), round(_GATE_SECONDS * clip.rate)))
    return float(pyloudnorm.Meter(clip.rate).integrated_loudness(samples.astype(np.float64)))


def gain_to(clip: Clip, target: float) -> tuple[Samples, float]:
    """Return the gain for each sample that reaches `target` LUFS with limited peaks, and the steady gain in dB."""
    peak_db = 20 * math.log10(float(np.abs(clip.samples).max()) + 1e-9)
    steady = -6 - peak_db
    for _ in range(8):  # limiting takes some loudness back, so approach the target in steps
        gain = limited_gain(clip, steady)
        short = target - lufs(Clip(clip.samples * gain, clip.rate))
        if abs(short) < 0.05 or not np.isfinite(short):
            break
        steady = min(steady + short, 12 - peak_db)  # more limiting than this is audible distortion
    steady = round(steady, 2)
    return limited_gain(clip, steady), steady


def headroom(clip: Clip) -> tuple[Samples, float]:
    """Like `gain_to`, but the least steady cut that keeps the peak under the ceiling."""
    cut = min(0.0, math.floor(2000 * math.log10(CEILING / (float(np.abs(clip.samples).max()) + 1e-9))) / 100)
    return np.full(len(clip.samples), 10 ** (cut / 20), np.float32), cut


def limited_gain(clip: Clip, gain_db: float) -> Samples:
    """The gain for each sample: `gain_db`, but less around the peaks that would pass the ceiling."""
    wanted = np.minimum(10 ** (gain_db / 20), CEILING / (np.abs(clip.samples.astype(np.float64)) + 1e-12))
    size = round(_LIMITER_SECONDS * clip.rate) | 1
    # An average of minima over the same window never exceeds what the middle sample allows.
    minima = scipy.ndimage.minimum_filter1d(wanted, size)
    return np.asarray(scipy.ndimage.uniform_filter1d(minima, size), dtype=np.float32)
