"""Lay a background under the whole clip, at a signal-to-noise ratio taken while the words are spoken."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.cutting import faded, looped, with_short_pauses
from tonewright.audio.levels import active_frames, frame_levels, frame_size
from tonewright.cues.bank import Sound
from tonewright.cues.edit import Edit, credit
from tonewright.cues.source import audible
from tonewright.errors import BadOutput
from tonewright.schemas.base import seed_from

_Mask = NDArray[np.bool_]

_PAUSE, _EDGE = 1.0, 0.3
_OFFSETS = 16
_USUAL_DIP_DB, _MAX_DIP_DB = 2.0, 12.0


def with_scene(
    clip: Clip, span: tuple[int, int], sound: Sound, snr_db: float, seed: int, final_gain: Callable[[Clip], Samples]
) -> tuple[Clip, Edit]:
    """Add the background. The ratio holds after `final_gain`, whose limiter lowers the speech more than the scene."""
    speaking = _while_speaking(clip, span)
    scene, offset = _background(clip, speaking, sound, seed)
    gain_db, reached = 0.0, _power_db(clip.samples[speaking]) - _power_db(scene[speaking])
    for _ in range(4):
        gain_db = round(gain_db + reached - snr_db, 2)
        behind = scene * np.float32(10 ** (gain_db / 20))
        mixed = Clip(clip.samples + behind, clip.rate)
        gain = final_gain(mixed)
        reached = _power_db((clip.samples * gain)[speaking]) - _power_db((behind * gain)[speaking])
        if abs(reached - snr_db) <= 0.2:
            break
    if abs(reached - snr_db) > 0.5:
        raise BadOutput(f"{sound.name} is {reached:.1f} dB under the speech, not {snr_db}")
    arguments = {
        "label": sound.label,
        "snr_db": snr_db,
        "offset": round(offset / clip.rate, 6),
        "gain_db": gain_db,
        "max_pause": _PAUSE,
        "max_edge": _EDGE,
    }
    return mixed, Edit(name="scene", arguments=arguments, measured={"snr_db": round(reached, 2)}, **credit(sound))


def _while_speaking(clip: Clip, span: tuple[int, int]) -> _Mask:
    levels = frame_levels(Clip(clip.samples[span[0] : span[1]], clip.rate))
    frames = np.isin(np.arange(len(levels)), active_frames(levels))
    mask = np.zeros(len(clip.samples), bool)
    mask[span[0] : span[1]] = np.repeat(frames, frame_size(clip))[: span[1] - span[0]]
    return mask


def _background(clip: Clip, speaking: _Mask, sound: Sound, seed: int) -> tuple[Samples, int]:
    """The sound without its padding, looped or cropped to fit, and the sample that it starts from."""
    period = looped(with_short_pauses(audible(sound, clip.rate), _PAUSE, _EDGE))
    usual = _power_db(period)

    def cut(offset: int) -> Samples:
        return faded(Clip(period[(offset + np.arange(len(clip.samples))) % len(period)], clip.rate), 0.02, 0.02).samples

    def dip_under_speech(offset: int) -> float:
        """How much quieter, in dB, the sound is during the words than elsewhere. Mixing would make it too loud."""
        scene = cut(offset)
        under = _power_db(scene[speaking])
        return max(usual - under, _power_db(scene) - under, _USUAL_DIP_DB)

    offset = min((seed_from(seed, "scene", number) % len(period) for number in range(_OFFSETS)), key=dip_under_speech)
    if dip_under_speech(offset) > _MAX_DIP_DB:
        raise BadOutput(f"too little of {sound.name} falls under the words")
    return cut(offset), offset


def _power_db(samples: Samples) -> float:
    return float(10 * np.log10(np.var(samples, dtype=np.float64) + 1e-14))
