"""Turn a table's records into rows of source fields."""

import re
from dataclasses import dataclass

from tonewright.errors import BadInput
from tonewright.files.warning import warn_once
from tonewright.schemas.source import SEGMENT_FIELDS, Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.columns import AUDIO_FIELDS, ColumnMap
from tonewright.sources.layouts.base import Table
from tonewright.sources.segments import with_segments

_TARGETS = {"audio": "query", "reply_audio": "response-1"}
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")  # JSON can hold one, but UTF-8 cannot


@dataclass(frozen=True, slots=True)
class Cells:
    """One row's text by field, and its recordings by turn."""

    place: str  # such as "line 3"
    text: dict[str, str]
    audio: dict[str, AudioCell]
    stored: str | None = None  # a Tonewright dataset's row, as JSON, which takes far less memory than its objects


def to_cells(source: Source, table: Table, columns: ColumnMap) -> list[Cells]:
    mapped = columns.by_field
    if "licence" not in mapped and "licence" not in source.columns and table.has("license"):
        mapped["licence"] = "license"
    audio = {field: _recordings(source, table, columns, mapped[field]) for field in AUDIO_FIELDS if field in mapped}
    if "audio" in audio:
        audio["audio"] = with_segments(source, mapped, table.records, audio["audio"])
        _check_for_unread_times(source, table, mapped, audio["audio"])
    fields = {field: name for field, name in mapped.items() if field not in (*AUDIO_FIELDS, *SEGMENT_FIELDS)}
    found = []
    for number, (place, cells, _) in enumerate(table.records):
        text = {field: cells[name] for field, name in fields.items() if name in cells}
        if "license" in cells and mapped.get("licence") == "licence":
            text.setdefault("licence", cells["license"])
        for field, cell in text.items():
            if not isinstance(cell, str):
                raise BadInput(f"{source.path}, {place}: `{fields[field]}` holds bytes, but `{field}` must be text.")
            if _HALF_A_PAIR.search(cell):
                raise BadInput(
                    f"{source.path}, {place}: `{field}` holds half of an emoji or other character. Remove it."
                )
        recorded = {_TARGETS[field]: one for field, column in audio.items() if (one := column[number])}
        found.append(Cells(place, text, recorded))
    if not any("text" in row.text or "query" in row.audio for row in found):
        raise BadInput(f"{source.path}: no row has text or audio. Check `columns`.")
    return found


def _recordings(source: Source, table: Table, columns: ColumnMap, name: str) -> list[AudioCell | None]:
    cells = [columns.audio_cell(record, name) if name in record.cells else None for record in table.records]
    missing = [(record, cell) for record, cell in zip(table.records, cells, strict=True) if cell and cell.is_missing]
    if missing:
        first = f"{source.path}, {missing[0][0].place}: {missing[0][1].file} is not a file."
        if len(missing) == len(cells) - cells.count(None):
            raise BadInput(f"{first} Audio paths are relative to the source, or to `audio_root`.")
        warn_once(f"{first} {len(missing):,} of {len(cells):,} rows lack their `{name}`, and are rejected.")
    return cells


def _check_for_unread_times(
    source: Source, table: Table, mapped: dict[str, str], audio: list[AudioCell | None]
) -> None:
    """Rows that give one file different words and different numbers are segments, under names that are not known."""
    if "start" in mapped or "start" in source.columns or "text" not in mapped:
        return
    first: dict[AudioCell | None, dict[str, str]] = {}
    for (place, cells, _), cell in zip(table.records, audio, strict=True):
        other = first.setdefault(cell, cells)
        if cell and other.get(mapped["text"]) != cells.get(mapped["text"]):
            unused = [name for name in cells if name not in mapped.values() and cells[name] != other.get(name)]
            if len(times := [name for name in unused if re.fullmatch(r"[\d.,:]+", str(cells[name]))]) > 1:
                raise BadInput(
                    f"{source.path}, {place}: {cell.name} has other words on an earlier row. If `{times[0]}` and "
                    f"`{times[1]}` are times, set `columns: {{start: {times[0]}, end: {times[1]}}}`; "
                    "if not, `columns: {start: null}`."
                )
