"""Read a user's CSV or JSON Lines file, as spreadsheets and editors save it, into rows of text."""

import csv
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.text import parse_json, read_lines, read_text, without_fence
from tonewright.files.warning import warn_once

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 10
_TOTALS = re.compile(r"(grand )?totals?:?|sum|average|mean|合计|总计", re.IGNORECASE)
_Rows = Iterator[tuple[int, list[str]]]  # each with the number of its last line


class NoSuchColumn(BadInput):
    """No line near the top names the required column."""


class _BadQuotes(BadInput):
    """The quotation marks do not mark out cells."""


@dataclass(frozen=True, slots=True)
class TableRow:
    """One row of a table, with its line number for error messages."""

    line: int
    cells: dict[str, str]  # by lower-case column name; blank cells are absent


def read_table(path: Path, required: str, *alternatives: str) -> list[TableRow]:
    """Read a table whose `required` column, or an alternative, is filled in every row. It identifies the header."""
    return list(stream_table(path, required, *alternatives))


def stream_table(path: Path, required: str, *alternatives: str) -> Iterator[TableRow]:
    """The rows of `read_table`, one at a time. Some faults of the table are raised only after its last row."""
    lines, names = read_lines(path), (required, *alternatives)
    # A row that lacks every required column is held back, as the caller relies on one. It ends in an error.
    return (row for row in _parse_table(path, lines, names) if any(name in row.cells for name in names))


def column_names(path: Path, required: str) -> list[str]:
    """A CSV file's column names as they are written, or none if it has no header that names `required`."""
    lines = without_fence(read_text(path)).split("\n")
    with suppress(NoSuchColumn):
        number, delimiter, _ = _find_header(path, lines, (required,))
        return [
            name.strip() for name in next(csv.reader([lines[number - 1]], delimiter=delimiter, skipinitialspace=True))
        ]
    return []


def corpus_rows(path: Path, text: str, known: tuple[str, ...]) -> list[TableRow]:
    """Parse a corpus's table, whose header names one of the `known` columns. Any cell may be blank.

    Many corpora do not quote their cells, so a quotation mark may be part of a sentence.
    """
    lines = text.split("\n")
    if text.lstrip().startswith("{"):
        return list(_json_lines(path, lines))
    try:
        return list(_csv(path, lines, known))
    except _BadQuotes as error:
        try:
            return list(_csv(path, lines, known, one_row_a_line=True))
        except _BadQuotes:
            raise error from None


def text_cells(pairs: Iterable[tuple[str, object]]) -> dict[str, str]:
    """One record's values as text, by lower-case column name, without the blank ones."""
    # Python's own JSON writer gives a gap as NaN, which alone differs from itself.
    cells = {name.strip().lower(): _cell(value) for name, value in pairs if value is not None and value == value}
    return {sys.intern(name): value for name, value in cells.items() if value}


def read_list(path: Path, heading: str, max_mb: int) -> list[str]:
    """Read a table's column named `heading` (or its plural), or else a file with one entry on each line."""
    text, headings = without_fence(read_text(path, max_mb)), (heading, f"{heading}s")
    lines = text.strip().splitlines()
    if path.suffix.lower() in (".csv", ".tsv", ".jsonl"):
        with suppress(NoSuchColumn):
            table = list(_parse_table(path, iter(text.split("\n")), headings))
            return [row.cells.get(heading) or row.cells[headings[1]] for row in table]
        try:  # a spreadsheet adds quotes and empty columns
            rows = [next(csv.reader([line.rstrip(",;\t ")])) for line in lines]
        except csv.Error as error:
            raise BadInput(f"{path}: {error}. Write one {heading} a line.") from None
        if len(rows) > 1 and all(len(cells) > 1 for cells in rows if cells):
            raise BadInput(f"{path} has several columns. Put the header `{heading}` above the one to read.")
        lines = [",".join(cells) for cells in rows]
    words = [" ".join(re.findall(r"[^\W_]+", line.lower())) for line in lines]
    if words and words[0] in headings:
        return lines[1:]
    if [bool(line) for line in words[:4]] == [True, False, True, True]:
        warn_once(f"{path}: '{lines[0][:60]}' is taken as a {heading}. If it is a title, remove it.")
    if columns := next((line[:60] for line in lines if re.search(r"\w\t+\w|\w;\w", line)), None):
        warn_once(f"{path}: {columns!r} is taken as one {heading}. Write one a line, or CSV with a `{heading}` column.")
    return lines


def _parse_table(path: Path, lines: Iterator[str], required: tuple[str, ...]) -> Iterator[TableRow]:
    opening, filled = [], 0  # up to the second line that is not blank
    while filled < 2 and (line := next(lines, None)) is not None:
        opening.append(line)
        filled += bool(line.strip())
    start, lines = "\n".join(opening).lstrip(), chain(opening, lines)
    if re.match(r"\[\s*\{", start):
        raise BadInput(f"{path} is one JSON array. Write one object a line, with no brackets or commas between them.")
    row, blanks, first_blank = None, Counter[str](), dict[str, int]()
    for row in _json_lines(path, lines) if start.startswith("{") else _csv(path, lines, required):
        for name in set(required) - row.cells.keys():
            blanks[name] += 1
            first_blank.setdefault(name, row.line)
        yield row
    if row is None:
        raise BadInput(f"{path} has no rows.")
    if blanks[fullest := min(required, key=blanks.__getitem__)]:
        raise BadInput(f"{path}, line {first_blank[fullest]}: `{fullest}` is missing or blank.")


def _cell(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value).strip()


def _json_lines(path: Path, lines: Iterable[str]) -> Iterator[TableRow]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = parse_json(line)
        except ValueError as error:
            cause = f"{error.msg} at character {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise BadInput(f"{path}, line {number}: not JSON ({cause}). Write one object a line.") from error
        if not isinstance(record, dict):
            raise BadInput(f"{path}, line {number}: not a JSON object. Write one object a line.")
        yield TableRow(number, text_cells(record.items()))


def _csv(
    path: Path, lines: Iterable[str], required: tuple[str, ...], one_row_a_line: bool = False
) -> Iterator[TableRow]:
    top = list(islice(rest := iter(lines), _TITLE_ROWS))
    header_line, delimiter, header = _find_header(path, top, required)
    count, last, named = 0, None, max(column for column, name in enumerate(header, 1) if name)
    split = _unquoted_rows if one_row_a_line else _quoted_rows
    for line, cells in split(path, chain(top, rest), header_line, delimiter, named):
        if len(cells) > len(header) and any(cell.strip() for cell in cells[named:]):
            raise BadInput(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put quotes around text that contains {delimiter!r}."
            )
        row = TableRow(line, text_cells(zip(header, cells, strict=False)))
        repeats_header = len(row.cells) > 1 and all(name == cell.lower() for name, cell in row.cells.items())
        if row.cells and not repeats_header:  # as where files were joined
            count, last = count + 1, row
            yield row
    if last and count > 1 and _holds_totals(*last.cells.values()):
        raise BadInput(f"{path}, line {last.line}: this looks like a row of totals. Remove it.")


def _quoted_rows(path: Path, lines: Iterable[str], start: int, delimiter: str, width: int) -> _Rows:
    own: list[str] = []  # the lines of the row that is being read

    def noted() -> Iterator[str]:
        for line in islice(lines, start, None):
            own.append(line)
            yield f"{line}\n"

    reader = csv.reader(noted(), delimiter=delimiter, skipinitialspace=True, strict=True)
    # In prose a space follows a comma or semicolon. Between cells it seldom does.
    between = re.compile(re.escape(delimiter) + ("(?! )" if delimiter in ",;" else ""))
    try:
        for cells in reader:
            if len(own) > 1 and all(len(between.findall(line)) >= width - 1 > 0 for line in own if line.strip()):
                joined = "".join(cell for cell in cells if "\n" in cell)
                if between.search(joined.replace(",\n", "\n") if width == 2 else joined):
                    raise csv.Error("a quotation mark on an earlier line joins several rows into one cell")
            own.clear()
            yield start + reader.line_num, cells
    except csv.Error as error:
        raise _BadQuotes(f"{path}, line {start + reader.line_num}: {error}. Check its quotes.") from error


def _unquoted_rows(path: Path, lines: Iterable[str], start: int, delimiter: str, width: int) -> _Rows:
    """Read each line as one row, and keep quotation marks that do not enclose a cell. Every line must fit."""
    lines = list(lines)
    for number, line in enumerate(lines[start:], start + 1):
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True), [])
        except csv.Error:
            cells = []
        if len(cells) < width:
            cells = line.split(delimiter)
            is_cut_short = number == len(lines) and line.count('"') % 2
            fits = len(cells) >= width and not "".join(cells[width:]).strip() and len(line) <= csv.field_size_limit()
            if line.strip() and (is_cut_short or not fits or '"' in lines[start - 1]):
                raise _BadQuotes(f"{path}, line {number}")
        yield number, cells


def _holds_totals(first: str, *others: str) -> bool:
    return bool(_TOTALS.fullmatch(first) and others and all(re.fullmatch(r"[-\d.,]+", cell) for cell in others))


def _find_header(path: Path, lines: list[str], required: tuple[str, ...]) -> tuple[int, str, list[str]]:
    """Find the first line that names a required column. It is a title if a later one has twice as many names."""
    found, most = None, 0
    for number, line in enumerate(lines[:_TITLE_ROWS], 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if set(required) & set(header) and (names := len(set(header) - {""})) >= 2 * most:
                found, most = (number, delimiter, header), names
    if found is None:
        raise NoSuchColumn(
            f"{path} has no `{'` or `'.join(required)}` column. Give CSV with a header in its first {_TITLE_ROWS} "
            "lines, or JSON Lines with nothing above the first object."
        )
    if repeated := [name for name, count in Counter(found[2]).items() if name and count > 1]:
        raise BadInput(f"{path}, line {found[0]}: the column `{repeated[0]}` appears twice.")
    return found
