"""Read a source's CSV, JSON Lines or Parquet file, and map its columns to the source fields."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.audio.user_files import read_audio
from tonewright.errors import BadInput
from tonewright.files.paths import listed_path
from tonewright.files.table import read_table
from tonewright.files.text import parse_json
from tonewright.schemas.base import suggest
from tonewright.schemas.source import FIELDS, Source

_AUDIO_FIELDS = ("audio", "reply_audio")
_MAX_PATH = 1024
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")  # JSON can hold one, but UTF-8 cannot


@dataclass(frozen=True, slots=True)
class AudioCell:
    """Where one recording is: in a file of its own, or inside a Parquet file."""

    name: str  # as the source calls it
    file: Path
    embedded_at: tuple[str, int, int] | None = None  # a Parquet column, row group and row

    def read(self) -> bytes:
        if self.embedded_at is None:
            return read_audio(self.file)
        column, group, row = self.embedded_at
        cell = _row_group(self.file, self.file.stat().st_mtime_ns, column, group)[row].as_py()
        return bytes(cell["bytes"] if isinstance(cell, dict) else cell)


@dataclass(frozen=True, slots=True)
class Cells:
    """One row's text and audio, by field name."""

    place: str  # such as "line 3"
    text: dict[str, str]
    audio: dict[str, AudioCell]


def read_cells(source: Source) -> list[Cells]:
    rows = _parquet(source) if source.path.suffix.lower() in (".parquet", ".pq") else _text_table(source)
    found, seen = [], set[str]()
    for place, cells in rows:
        seen |= cells.keys()
        cells["licence"] = cells.get("licence") or cells.get("license")
        ours = {field: cells[column] for field in FIELDS if (column := source.column(field)) and cells.get(column)}
        audio = {field: _audio(source, place, ours.pop(field)) for field in _AUDIO_FIELDS if field in ours}
        if "text" not in ours and "audio" not in audio:
            raise BadInput(f"{source.path}, {place}: it has neither text nor audio. Check `columns`.")
        if broken := next((field for field, cell in ours.items() if _HALF_A_PAIR.search(str(cell))), None):
            raise BadInput(f"{source.path}, {place}: `{broken}` holds half of an emoji or other character. Remove it.")
        found.append(Cells(place, ours, audio))
    if not found:
        raise BadInput(f"{source.path} has no rows.")
    for field in source.columns:
        if (column := source.column(field)) and column not in seen:
            raise BadInput(f"{source.path} has nothing in a column `{column}`; {suggest(column, seen)}")
    return found


def _audio(source: Source, place: str, cell: str | AudioCell) -> AudioCell:
    if isinstance(cell, AudioCell):
        return cell
    if cell.startswith("{"):  # as `datasets` writes audio to JSON Lines
        with suppress(ValueError, LookupError):
            cell = str(parse_json(cell)["path"])
    path = listed_path(source.path.parent, name := cell[:_MAX_PATH])
    if os.path.isfile(path):  # noqa: PTH113  (Path's raises on a long name)
        name = name if path == source.path.parent / name else name.replace("\\", "/")
        return AudioCell(path.name if Path(name).is_absolute() else name, path)
    raise BadInput(f"{source.path}, {place}: {path} is not a file. Audio paths are relative to the source.")


def _text_table(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    columns = [name for name in map(source.column, ("text", "audio")) if name] or ["text"]
    try:
        rows = read_table(source.path, *columns)
    except BadInput as error:
        raise BadInput(f"{error} Every row needs text, or every row audio; `columns` can name their columns.") from None
    return ((f"line {row.line}", row.cells) for row in rows)


def _parquet(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    wanted, number = {"license", *map(source.column, FIELDS)}, 0
    try:
        with pq.ParquetFile(source.path) as file:
            columns = [name for name in file.schema_arrow.names if name.strip().lower() in wanted]
            others = dict.fromkeys(name.strip().lower() for name in file.schema_arrow.names)
            for group in range(file.num_row_groups):
                for row, record in enumerate(file.read_row_group(group, columns=columns).to_pylist()):
                    number += 1
                    cells = {
                        name.strip().lower(): _parquet_cell(value, source.path, (name, group, row), number)
                        for name, value in record.items()
                    }
                    yield f"row {number}", others | cells
    except (OSError, pa.ArrowException) as error:
        raise BadInput(f"Cannot read {source.path} as Parquet: {error}") from None


def _parquet_cell(value: Any, file: Path, at: tuple[str, int, int], number: int) -> str | AudioCell | None:
    if isinstance(value, bytes):
        value = {"bytes": value}
    if isinstance(value, dict) and value.keys() & {"bytes", "path"}:  # as `datasets` stores audio
        name = Path(value.get("path") or f"row {number}").name
        return AudioCell(name, file, at) if value.get("bytes") else value.get("path")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None or value != value else str(value).strip()  # pandas writes a gap as NaN


@lru_cache(maxsize=2)
def _row_group(path: Path, _modified: int, column: str, group: int) -> Any:
    with pq.ParquetFile(path) as file:
        return file.read_row_group(group, columns=[column]).column(0)
