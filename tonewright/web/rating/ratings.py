"""Save raters' answers under `ratings/`: one CSV file for each rater, and one row for each item."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tonewright.errors import BadInput
from tonewright.files.atomic import write_atomically
from tonewright.files.paths import files_in
from tonewright.files.table import column_names
from tonewright.store.ratings import folded_name, is_marked_bad, rater_rows, ratings_folder
from tonewright.web.rating.items import RatingItem

COLUMNS = ("item", "id", "target", "question", "answer")
Rows = dict[str, dict[str, str]]  # a file's cells, by the item's name as `inert` writes it, then by lower-case column
_LONGEST_NAME = 40
# Some spreadsheets also split a line at semicolons and tabs.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def safe_name(name: str) -> str:
    """Reduce a rater's name to lower-case letters and digits, so that it is one file name on every system."""
    folded = folded_name(name)
    # Marks are kept: in many scripts they are the vowels, and all that tells two names apart.
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in folded).split()
    if not 0 < len(safe := "-".join(words)) <= _LONGEST_NAME:
        raise BadInput(f"Give a name of 1 to {_LONGEST_NAME} letters or digits.")
    return safe


def inert(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", cell)


class RatingStore:
    """Reads and writes the raters' files of one dataset, and `bad.txt`, the ids of the rows that they marked as bad."""

    def __init__(self, dataset: Path) -> None:
        self.folder = ratings_folder(dataset)
        self.bad_file = self.folder / "bad.txt"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the ratings against other threads, and against another `rate` on this dataset."""
        try:
            self.folder.mkdir(exist_ok=True)
            with FileLock(self.folder / ".lock"):
                yield
        except OSError as error:
            raise BadInput(
                f"Cannot write in {self.folder}: {error.strerror}. Mend that, or rate a copy of the dataset."
            ) from None

    def rows(self, rater: str) -> Rows:
        path = self._path(rater)
        return {inert(row.cells["item"]): row.cells for row in rater_rows(path, "item")} if path.exists() else {}

    def save(self, rater: str, rows: Rows, item: RatingItem, cells: dict[str, str]) -> None:
        """Set some cells of an item's row, in `rows` and in the rater's file. Call it inside `writing`."""
        path, name = self._path(rater), inert(item.name)
        placed = {"item": item.name, "id": item.row.id, "target": item.target, "question": item.question}
        rows[name] = rows.get(name, {}) | placed | cells
        write_atomically(path, _csv(column_names(path, "item") if path.exists() else [], list(rows.values())))
        if "bad" in cells:
            self.list_bad_rows()

    def list_bad_rows(self) -> list[str]:
        """Bring `bad.txt` up to date with the raters' files, and return its ids. Call it inside `writing`."""
        ids = set[str]()
        for path in files_in(self.folder, ".csv"):
            with suppress(BadInput):  # one rater's unreadable file must not stop the others
                ids |= {row.cells["id"] for row in rater_rows(path) if is_marked_bad(row.cells.get("bad", ""))}
        if ids or self.bad_file.exists():
            write_atomically(self.bad_file, "".join(f"{row_id}\n" for row_id in sorted(ids)).encode())
        return sorted(ids)

    def _path(self, rater: str) -> Path:
        return self.folder / f"{safe_name(rater)}.csv"


def _csv(header: list[str], rows: list[dict[str, str]]) -> bytes:
    """The file's own columns keep their order and spelling, even an empty one that someone added."""
    columns = {name.lower(): name for name in header if name}
    for name in [*COLUMNS, *(name for row in rows for name in row)]:
        columns.setdefault(name, name)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, columns.values()))
    writer.writerows([inert(row.get(name, "")) for name in columns] for row in rows)
    return text.getvalue().encode()
