"""Splice a cough, a laugh or the like before or after the words, so that none is cut."""

import numpy as np

from tonewright.audio.clip import Clip
from tonewright.audio.cutting import faded, with_short_pauses
from tonewright.audio.levels import FRAME_SECONDS, active_frames, frame_levels, frame_size
from tonewright.cues.bank import Sound
from tonewright.cues.edit import Edit, credit
from tonewright.cues.source import SILENT_DB, audible
from tonewright.errors import BadOutput
from tonewright.schemas.base import seed_from

MAX_SECONDS = 2.0
_MIN_SECONDS = 0.1
_GAP, _PAUSE, _EDGE = 0.15, 1.0, 0.15
_LEAD_FRAMES, _TAIL_FRAMES, _BRIDGED_FRAMES = 2, 5, 20
_LEVEL_DB, _PEAK_DB = -2.0, 3.0  # against the speech's mean level, and against its loudest frame


def with_event(speech: Clip, sound: Sound, seed: int) -> tuple[Clip, tuple[int, int], Edit]:
    """Add the sound. Returns the joined clip, the range of samples that the speech takes, and the edit."""
    speech, source = with_short_pauses(speech, _PAUSE, _EDGE), audible(sound, speech.rate)
    start, end = _burst(source)
    event = faded(Clip(source.samples[start:end], source.rate), 0.02, 0.1)
    if event.duration < _MIN_SECONDS:
        raise BadOutput(f"{sound.name} holds only {event.duration:.2f} s of sound")
    (speech_mean, speech_peak), (mean, peak) = _levels(speech), _levels(event)
    gain_db = round(min(speech_mean + _LEVEL_DB - mean, speech_peak + _PEAK_DB - peak), 2)
    scaled, gap = event.samples * np.float32(10 ** (gain_db / 20)), np.zeros(round(_GAP * speech.rate), np.float32)
    position = ("before", "after")[seed_from(seed, "event") % 2]
    parts = [scaled, gap, speech.samples] if position == "before" else [speech.samples, gap, scaled]
    at = len(scaled) + len(gap) if position == "before" else 0
    arguments = {
        "label": sound.label,
        "position": position,
        "source_start": round(start / source.rate, 4),
        "source_end": round(end / source.rate, 4),
        "gain_db": gain_db,
        "gap": _GAP,
        "max_pause": _PAUSE,
        "max_edge": _EDGE,
    }
    measured = {"seconds": round(event.duration, 2), "level_db": round(mean + gain_db - speech_mean, 1)}
    edit = Edit(name="event", arguments=arguments, measured=measured, **credit(sound))
    return Clip(np.concatenate(parts), speech.rate), (at, at + len(speech.samples)), edit


def _burst(clip: Clip) -> tuple[int, int]:
    """Find the range of samples with the strongest stretch of sound that is short enough and starts at an onset."""
    levels = frame_levels(clip)
    # A phone's noise floor can lie close under the sound, so the threshold follows the floor too.
    floor = np.percentile(levels[levels > SILENT_DB - 20], 10)
    active = np.flatnonzero(levels > np.clip(floor + 10, levels.max() - 30, levels.max() - 12))
    room = round(MAX_SECONDS / FRAME_SECONDS) - _LEAD_FRAMES - _TAIL_FRAMES
    runs = np.split(active, np.flatnonzero(np.diff(active) > _BRIDGED_FRAMES) + 1)
    choices = (
        run[(run >= onset) & (run < onset + room)] for run in runs for onset in run[np.diff(run, prepend=-2) > 1]
    )
    # By amplitude, not power, so that a click does not outweigh a sigh.
    best = max(choices, key=lambda frames: float(np.sum(10 ** (levels[frames] / 20))))
    size = frame_size(clip)
    return max(0, int(best[0]) - _LEAD_FRAMES) * size, min(len(clip.samples), (int(best[-1]) + 1 + _TAIL_FRAMES) * size)


def _levels(clip: Clip) -> tuple[float, float]:
    levels = frame_levels(clip)
    return float(10 * np.log10(np.mean(10 ** (levels[active_frames(levels)] / 10)))), float(levels.max())
