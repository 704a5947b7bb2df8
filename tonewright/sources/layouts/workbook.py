"""An Excel workbook. Each sheet that has a column of text or audio is a table, and `split` picks one."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.table import NoSuchColumn
from tonewright.schemas.source import Source
from tonewright.sources.layouts import text_table
from tonewright.sources.layouts.base import CorpusRecord, Table, check_split

SUFFIXES = (".xlsx", ".xlsm")
_MAX_MB = 512  # unpacked
_LINE_BREAK = "\u2028"  # stands for one inside a cell, so that a line's number is its row's


def read(source: Source, path: Path) -> Table:
    sheets, found = dict(_sheets(path)), []
    check_split(source, sheets)
    for name in [source.split] if source.split else sheets:
        with suppress(NoSuchColumn):
            for place, cells, _ in text_table.records(source, path, sheets[name]):
                cells = {column: cell.replace(_LINE_BREAK, "\n") for column, cell in cells.items()}
                found.append(CorpusRecord(f"sheet {name}, {place.replace('line', 'row')}", cells))
    if not found:
        raise BadInput(f"{path} has no sheet with rows under a column of text or audio. `columns` can name them.")
    return Table("Excel workbook", found, [path.parent])


def _sheets(path: Path) -> Iterator[tuple[str, str]]:
    """Each visible sheet's name, and its cells as CSV."""
    import openpyxl  # slow to import, and seldom needed

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_MB * 2**20:
                raise ValueError(f"it unpacks to more than the limit of {_MAX_MB} MB")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles that it does not know
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs state too few rows
                rows = ([_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
                csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
                yield sheet.title, text.getvalue()
    except Exception as error:  # openpyxl lets out the errors of zipfile and of its XML parser
        raise BadInput(f"Cannot read {path} as an Excel workbook: {error}.") from error


def _text(cell: object) -> str:
    return "" if cell is None else _LINE_BREAK.join(str(cell).replace("_x000D_", "").splitlines())
