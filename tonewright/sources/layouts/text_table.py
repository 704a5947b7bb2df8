"""CSV, JSON Lines or one JSON array, plain or gzipped."""

import json
import re
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.table import NoSuchColumn, corpus_rows, text_cells
from tonewright.files.text import parse_json, read_text, without_fence
from tonewright.schemas.source import Source
from tonewright.sources.layouts.base import CorpusRecord, Table
from tonewright.sources.spellings import SPELLINGS


def read(source: Source, path: Path) -> Table:
    text = without_fence(read_text(path))
    if re.match(r"\s*\[\s*[{\]]", text):
        return Table("JSON array", _array(path, text), [path.parent])
    return Table("JSON Lines" if text.lstrip().startswith("{") else "CSV", records(source, path, text), [path.parent])


def records(source: Source, path: Path, text: str) -> list[CorpusRecord]:
    """Parse a table. Its header is the line that names the column of text or of audio."""
    named = tuple(name for name in map(source.column, ("text", "audio")) if name) or ("text",)
    try:
        rows = corpus_rows(path, text, named)
    except NoSuchColumn as error:
        try:
            rows = corpus_rows(path, text, (*SPELLINGS["text"], *SPELLINGS["audio"]))
        except NoSuchColumn:
            raise NoSuchColumn(f"{error} `columns` can give other names for them.") from None
    return [CorpusRecord(f"line {row.line}", row.cells) for row in rows]


def _array(path: Path, text: str) -> list[CorpusRecord]:
    try:
        items = parse_json(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not JSON ({error.msg} at character {error.colno}).") from None
    except ValueError as error:
        raise BadInput(f"{path} cannot be read as JSON: {error}.") from None
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise BadInput(f"{path}, item {number}: not a JSON object. Write one object for each row.")
    return [CorpusRecord(f"item {number}", text_cells(item.items())) for number, item in enumerate(items, 1)]
