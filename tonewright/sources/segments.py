"""Give each recording the segment that its row's start, end, duration and channel describe."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

from tonewright.audio.clip import UnreadableAudio
from tonewright.audio.decoder import Segment
from tonewright.errors import BadInput
from tonewright.schemas.source import SEGMENT_FIELDS, Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.layouts.base import CorpusRecord

_TIME = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{0,12}[.,]?\d+\.?(?:e[-+]?\d\d?)?) ?s?", re.IGNORECASE)
_SAME_LENGTH = 0.06  # seconds; more than the rounding of times, or an MP3's padding
_PADDING = 1.0  # seconds that a cutter may have added, where the times cannot be this file's


def with_segments(
    source: Source, columns: dict[str, str], records: list[CorpusRecord], audio: list[AudioCell | None]
) -> list[AudioCell | None]:
    """Return the recordings with their segments. Removes from `columns` the fields that describe none."""
    uses = Counter((cell.file, cell.embedded_at) for cell in audio if cell)
    is_shared = max(uses.values(), default=0) > 1
    has_times = bool(columns.keys() & {"start", "end"} or source.columns.get("duration"))
    # Elsewhere a `channel` is as likely a telephone line or a video channel.
    has_channel = bool(source.columns.get("channel")) or (
        "channel" in columns
        and all(re.fullmatch(r"\d", r.cells.get(columns["channel"], "0")) for r in records)
        and (has_times or is_shared)
    )
    for field in SEGMENT_FIELDS:
        if not (has_channel if field == "channel" else has_times):
            columns.pop(field, None)
    if not (has_times or has_channel):
        return audio
    cut = []
    for record, cell in zip(records, audio, strict=True):
        try:
            segment = _segment(columns, record.cells) if cell else None
        except ValueError as error:
            raise BadInput(
                f"{source.path}, {record.place}: {error}. If the files are already cut, "
                "set `columns: {start: null, end: null}`."
            ) from None
        if cell and segment and not (uses[cell.file, cell.embedded_at] == 1 and _is_whole(cell, segment)):
            cell = replace(cell, segment=segment)
        cut.append(cell)
    return cut


def _segment(columns: dict[str, str], cells: dict[str, str]) -> Segment | None:
    start, end, duration = (_seconds(columns.get(field, ""), cells) for field in ("start", "end", "duration"))
    runs_to_the_end = end == -1  # as Kaldi writes it
    # NeMo leaves out an offset of 0. Any other gap would silently give a row other rows' sound.
    if columns.get("start") != "offset" and (start, end) != (None, None):
        if start is None and "start" in columns:
            raise ValueError(f"`{columns['start']}` is blank")
        if end is None and duration is None and (name := columns.get("end", columns.get("duration"))):
            raise ValueError(f"`{name}` is blank")
    end = None if runs_to_the_end else end
    if end is None and duration is not None:
        end = round((start or 0) + duration, 6)
    if end is not None and end <= (start or 0):
        raise ValueError(f"its segment starts at {start or 0:g} s and ends at {end:g} s")
    if not (channel := cells.get(columns.get("channel", ""), "0")).isdecimal():
        raise ValueError(f"`{columns['channel']}` is '{channel[:40]}', not a channel's number from 0")
    segment = Segment(start or 0.0, end, int(channel) if columns.get("channel") in cells else None)
    return None if segment == Segment() else segment


def _seconds(column: str, cells: dict[str, str]) -> float | None:
    if not column or column not in cells:
        return None
    if column == "end" and re.fullmatch(r"-1(\.0*)?", cells[column]):
        return -1
    if not (time := _TIME.fullmatch(cells[column])):
        raise ValueError(f"`{column}` is '{cells[column][:40]}', not a time such as 62.5 or 00:01:02.5")
    seconds = int(time[1] or 0) * 3600 + int(time[2] or 0) * 60 + float(time[3].replace(",", "."))
    return round(seconds / 1000 if column.endswith("_ms") else seconds, 6)


def _is_whole(cell: AudioCell, segment: Segment) -> bool:
    """Whether the file is just the segment. Corpora that ship cut clips often keep the times that they were cut at."""
    if segment.end is not None and segment.channel is None:
        with suppress(OSError, UnreadableAudio):
            length = cell.seconds()
            slack = _PADDING if segment.start >= length else _SAME_LENGTH
            return abs(length - (segment.end - segment.start)) <= slack
    return False
