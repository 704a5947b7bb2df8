"""Cuts and joins that leave no click."""

import numpy as np

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.levels import FRAME_SECONDS, active_frames, frame_levels, frame_size

_CLICK_SECONDS = 0.005


def faded(clip: Clip, start: float = _CLICK_SECONDS, end: float = _CLICK_SECONDS) -> Clip:
    samples = clip.samples.copy()
    rise, fall = (min(round(seconds * clip.rate), len(samples) // 2) for seconds in (start, end))
    samples[:rise] *= _ramp(rise)
    samples[len(samples) - fall :] *= _ramp(fall)[::-1]
    return Clip(samples, clip.rate)


def with_short_pauses(clip: Clip, longest: float, edge: float) -> Clip:
    """Cut the middle out of each longer pause, and leave at most `edge` seconds of silence at either end."""
    active, size = active_frames(frame_levels(clip)), frame_size(clip)
    half, margin = round(longest / 2 / FRAME_SECONDS), round(edge / FRAME_SECONDS)
    breaks = np.flatnonzero(np.diff(active) - 1 > 2 * half)
    starts = [max(0, active[0] - margin), *(active[breaks + 1] - half)]
    ends = [*(active[breaks] + 1 + half), active[-1] + 1 + margin]
    pieces = (Clip(clip.samples[start * size : end * size], clip.rate) for start, end in zip(starts, ends, strict=True))
    return Clip(np.concatenate([faded(piece).samples for piece in pieces]), clip.rate)


def looped(clip: Clip, overlap: float = 0.05) -> Samples:
    """One period of a loop: the end is faded into the start at constant power, so it repeats without a seam."""
    size = min(round(overlap * clip.rate), len(clip.samples) // 4)
    period, tail = clip.samples[: len(clip.samples) - size].copy(), clip.samples[len(clip.samples) - size :]
    rise = _ramp(size)
    period[:size] = period[:size] * np.sqrt(rise) + tail * np.sqrt(1 - rise)
    return period


def _ramp(size: int) -> Samples:
    return (np.sin(np.linspace(0, np.pi / 2, size)) ** 2).astype(np.float32)
