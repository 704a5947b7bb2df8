"""A fingerprint that tells one recording from another by its sound, whatever its format, rate or level.

It is the fine structure of the recording's power spectrum, with the broad shape removed. The broad shape belongs to
the speaker and the words. The fine structure depends on every pitch period, so no second take repeats it.
"""

import numpy as np

from tonewright.audio.clip import Clip, Samples

SAME_RECORDING = 0.8  # cosine similarity; benchmarks/recordings.py measures it
_RATE = 8_000
_SAMPLES = 2**17  # the first 16 s of sound
_LOWEST, _BANDS, _BINS_A_BAND = 100, 768, 32  # 2 Hz bands from 195 Hz to 1.7 kHz, which every codec keeps
_SMOOTHING = 9  # bands
_TONE_BANDS, _TONE_SHARE = 24, 0.95  # a steady tone has nearly all its power in a few bands
_ONSET, _FLOOR = 0.1, 1e-4  # of the peak sample, and of the mean power


def fingerprint(clip: Clip) -> Samples:
    """A vector to compare by cosine similarity. Silence before or after the recording does not change it.

    It is all zeros for silence or a steady tone, where nothing tells one recording from another.
    """
    samples = clip.resampled(_RATE).samples
    onset = int(np.argmax(np.abs(samples) >= _ONSET * np.abs(samples).max())) if len(samples) else 0
    spectrum = np.fft.rfft(samples[max(0, onset - _RATE) :].astype(np.float64), _SAMPLES)[1:]
    power = (np.abs(spectrum) ** 2).reshape(-1, _BINS_A_BAND).mean(axis=1)
    if np.sort(power)[-_TONE_BANDS:].sum() >= _TONE_SHARE * power.sum():
        return np.zeros(_BANDS, np.float32)
    power = power[_LOWEST : _LOWEST + _BANDS]
    level = np.log(power + _FLOOR * power.mean() + 1e-30)
    broad = np.convolve(np.pad(level, _SMOOTHING // 2, mode="edge"), np.ones(_SMOOTHING) / _SMOOTHING, "valid")
    return np.asarray(level - broad, np.float32)
