"""Read a user's CSV or JSON Lines file into rows of text."""

import csv
import io
import json
import re
from dataclasses import dataclass
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.text import read_text

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 10


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: dict[str, str]  # by lower-case column name; blank cells are absent


def read_table(path: Path, required: str) -> list[TableRow]:
    """Rows of a table that has a `required` column, which is also how the header is found."""
    text = read_text(path)
    if text.lstrip().startswith("```"):  # copied from a chat or a README, with its fence
        text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    if re.match(r"\s*\[\s*\{", text):
        raise BadInput(f"{path} is one JSON array. Write one object a line, with no brackets or commas between them.")
    rows = _json_lines(path, text) if text.lstrip().startswith("{") else _csv(path, text, required)
    if not rows:
        raise BadInput(f"{path} has no rows.")
    for row in rows:
        if required not in row.cells:
            raise BadInput(f"{path}, line {row.line}: `{required}` is missing or blank.")
    return rows


def _row(line: int, pairs: list[tuple[str, object]]) -> TableRow:
    # Python's own JSON writer gives a gap as NaN, which alone differs from itself.
    cells = {name.strip().lower(): _cell(value) for name, value in pairs if value is not None and value == value}
    return TableRow(line, {name: value for name, value in cells.items() if value})


def _cell(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value).strip()


def _json_lines(path: Path, text: str) -> list[TableRow]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path}, line {number}: not JSON ({error}). Write one object a line.") from error
        if not isinstance(record, dict):
            raise BadInput(f"{path}, line {number}: not a JSON object. Write one object a line.")
        rows.append(_row(number, list(record.items())))
    return rows


def _csv(path: Path, text: str, required: str) -> list[TableRow]:
    lines = text.split("\n")
    header_line, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(
        io.StringIO("\n".join(lines[header_line:])), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows = []
    try:
        for cells in reader:
            line = header_line + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise BadInput(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                    f"Put quotes around text that contains {delimiter!r}."
                )
            if (row := _row(line, list(zip(header, cells, strict=False)))).cells:
                rows.append(row)
    except csv.Error as error:
        raise BadInput(f"{path}, line {header_line + reader.line_num}: {error}. Check its quotes.") from error
    return rows


def _find_header(path: Path, lines: list[str], required: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:_TITLE_ROWS], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if required in header:
                if repeated := sorted({name for name in header if name and header.count(name) > 1}):
                    raise BadInput(f"{path}, line {number}: the column `{repeated[0]}` appears twice.")
                return number, delimiter, header
    raise BadInput(f"{path} has no `{required}` column. Give CSV with a header row, or JSON Lines.")
