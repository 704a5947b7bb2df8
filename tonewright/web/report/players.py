"""The sample's clips as data URLs with their waveforms, within a fixed budget."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soundfile

from tonewright.audio.clip import Clip, UnreadableAudio, decode
from tonewright.schemas.dialogue import Dialogue
from tonewright.web.sample import RowInShard, clips_of

BUDGET_SECONDS = 1200  # keeps the page under 10 MB
_LONGEST_SECONDS = 90
_LOSSLESS_BYTES = 2_000_000
_MP3_RATE, _MP3_COMPRESSION = 24_000, 0.85  # 32 kbit/s
_BARS, _HEIGHT = 56, 20


@dataclass(frozen=True)
class Player:
    """One clip as the page plays it."""

    url: str
    seconds: float
    waveform: str  # an SVG path


def seconds_of(row: Dialogue) -> float:
    """The most that a row's clips take of the budget."""
    return sum(min(turn.duration or 0, _LONGEST_SECONDS) for _, turn in row.turns())


def within_budget(rows: Sequence[RowInShard], seconds: float) -> list[RowInShard]:
    """The first rows whose clips last no longer than this together, and at least one."""
    for count, (row, _) in enumerate(rows):
        seconds -= seconds_of(row)
        if seconds < 0:
            return list(rows[: max(1, count)])
    return list(rows)


def players_for(rows: Sequence[RowInShard]) -> dict[tuple[str, str], Player]:
    """Return a player for each clip, by id and target. The first few stay FLAC, and the rest become MP3."""
    players, seconds, stored = {}, 0.0, 0
    for row_id, target, flac in clips_of(rows):
        try:
            clip = decode(flac)
        except UnreadableAudio:
            continue
        if clip.duration > _LONGEST_SECONDS or seconds + clip.duration > BUDGET_SECONDS:
            continue
        seconds, stored = seconds + clip.duration, stored + len(flac)
        kind, data = ("flac", flac) if stored <= _LOSSLESS_BYTES else ("mpeg", _mp3(clip))
        url = f"data:audio/{kind};base64,{base64.b64encode(data).decode()}"
        players[row_id, target] = Player(url, clip.duration, _waveform(clip))
    return players


def _mp3(clip: Clip) -> bytes:
    buffer, samples = io.BytesIO(), np.clip(clip.resampled(_MP3_RATE).samples, -1, 1)
    soundfile.write(
        buffer, samples, _MP3_RATE, format="MP3", compression_level=_MP3_COMPRESSION, bitrate_mode="CONSTANT"
    )
    return buffer.getvalue()


def _waveform(clip: Clip) -> str:
    starts = np.linspace(0, len(clip.samples), _BARS, endpoint=False).astype(int)
    peaks = np.maximum.reduceat(np.abs(clip.samples), starts)
    halves = np.maximum(0.5, np.rint(peaks / max(peaks.max(), 0.1) * _HEIGHT / 2))
    return "".join(f"M{2 * at + 1} {_HEIGHT / 2 - half:g}v{2 * half:g}" for at, half in enumerate(halves))
