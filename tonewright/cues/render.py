"""Render a turn's cues into its speech, and measure that each label is true of the result."""

from typing import Any

import numpy as np

from tonewright.audio.clip import Clip, Samples
from tonewright.audio.levels import frame_levels
from tonewright.audio.loudness import CEILING, gain_to, headroom, lufs
from tonewright.audio.signal import measure_signal
from tonewright.cues.bank import Sound
from tonewright.cues.channel import through_channel
from tonewright.cues.edit import Edit, Mix
from tonewright.cues.event import with_event
from tonewright.cues.rate import at_rate
from tonewright.cues.scene import with_scene
from tonewright.cues.source import SILENT_DB
from tonewright.cues.targets import band
from tonewright.errors import BadOutput
from tonewright.files.warning import warn_once
from tonewright.languages.registry import ENGLISH, language_for
from tonewright.schemas.cues import Channel, Cues, Paces, Volumes

__all__ = ["VERSION", "Edit", "Mix", "render", "with_channel"]

VERSION = 1  # part of journal keys: raise it when the same arguments give other samples

_MAX_SILENCE = 1.8


def paces_for(cues: Cues, language: str) -> Paces | None:
    """The spec's paces for this language, or else the language's own, if it has any."""
    known = language_for(language)
    return cues.rate.get(language, known.wording.paces if known.wording_file else None)


def mix_settings(cues: Cues, language: str) -> list[Any]:
    """The settings that go into a mix's journal key. The banks do not, so that adding a sound remakes no row."""
    paces = paces_for(cues, language) or ENGLISH.wording.paces
    return [VERSION, cues.snr_db, paces.model_dump(), cues.volume.model_dump()]


def render(
    speech: Clip,
    *,
    rate: str | None,
    volume: str | None,
    event: Sound | None,
    scene: Sound | None,
    words: int,
    language: str,
    seed: int,
    settings: Cues,
) -> Mix:
    """Apply a turn's cues. The same arguments give the same samples. Raises BadOutput if a label would be false."""
    if not (rate or volume or event or scene):
        return Mix(speech, (0.0, speech.duration), [])
    if not len(speech.samples) or frame_levels(speech).max() < SILENT_DB:
        raise BadOutput("the speech is silent")
    voice, edits = speech, []
    if rate:
        if not (paces := paces_for(settings, language)):
            warn_once(f"'{language}' has no speaking rates of its own, so English's apply. Set `cues.rate.{language}`.")
        voice, edit = at_rate(voice, rate, words, paces or ENGLISH.wording.paces)
        edits.append(edit)
    span = (0, len(voice.samples))
    if event:
        voice, span, edit = with_event(voice, event, seed)
        edits.append(edit)

    # Volume comes last, so that it is true of the clip as it is stored.
    def finish(mixed: Clip) -> tuple[Samples, float]:
        return gain_to(mixed, getattr(settings.volume, volume)) if volume else headroom(mixed)

    mixed = voice
    if scene:
        mixed, edit = with_scene(voice, span, scene, settings.snr_db, seed, lambda clip: finish(clip)[0])
        edits.append(edit)
    gain, steady_db = finish(mixed)
    clip = Clip(mixed.samples * gain, mixed.rate)
    if volume:
        edits.append(_volume_edit(clip, span, volume, steady_db, settings.volume))
    elif steady_db:
        edits[-1] = edits[-1].model_copy(update={"arguments": edits[-1].arguments | {"output_gain_db": steady_db}})
    silence = measure_signal(clip).longest_silence
    if silence > max(_MAX_SILENCE, measure_signal(speech).longest_silence):
        raise BadOutput(f"the mix has a silence of {silence} s")
    return Mix(clip, (span[0] / clip.rate, span[1] / clip.rate), edits)


def with_channel(mix: Mix, channel: Channel, seed: int, volume: str | None, settings: Cues) -> Mix:
    """Pass the finished mix through a channel. Raises BadOutput if its volume label would no longer be true."""
    if not np.isfinite(lufs(mix.clip)):
        raise BadOutput("the speech is silent")
    clip, edit = through_channel(mix.clip, channel, seed)
    if volume:
        start, end = (round(seconds * clip.rate) for seconds in mix.speech_span)
        _volume_edit(clip, (start, end), volume, 0, settings.volume)
    return Mix(clip, mix.speech_span, [*mix.edits, edit])


def _volume_edit(clip: Clip, span: tuple[int, int], label: str, gain_db: float, volumes: Volumes) -> Edit:
    targets = volumes.model_dump()
    whole, words = round(lufs(clip), 2), round(lufs(Clip(clip.samples[span[0] : span[1]], clip.rate)), 2)
    low, high = band(targets, label)
    if not all(np.isfinite(reached) and low <= reached <= high for reached in (whole, words)):
        raise BadOutput(f"{label} is {targets[label]} LUFS, but the clip reaches {whole} and its words {words}")
    arguments = {"label": label, "target": targets[label], "gain_db": gain_db, "ceiling": CEILING}
    measured = {"lufs": whole, "speech_lufs": words, "peak": round(float(np.abs(clip.samples).max()), 3)}
    return Edit(name="volume", arguments=arguments, measured=measured)
