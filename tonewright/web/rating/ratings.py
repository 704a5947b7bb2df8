"""Save raters' answers under `ratings/`: one CSV file for each rater, and one row for each item."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from filelock import FileLock

from tonewright.errors import BadInput
from tonewright.evaluate.raters.ratings import ratings_folder
from tonewright.files.atomic import write_atomically
from tonewright.files.table import read_table
from tonewright.files.text import read_text
from tonewright.web.rating.items import RatingItem

COLUMNS = ("item", "id", "target", "question", "answer")
_LONGEST_NAME = 40
# Some spreadsheets also split a line at semicolons and tabs.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")


def safe_name(name: str) -> str:
    """Reduce a rater's name to lower-case letters and digits, so that it is one file name on every system."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    # Marks are kept: in many scripts they are the vowels, and all that tells two names apart.
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in folded).split()
    if not 0 < len(safe := "-".join(words)) <= _LONGEST_NAME:
        raise BadInput(f"Give a name of 1 to {_LONGEST_NAME} letters or digits.")
    return safe


def inert(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return _FORMULA.sub(r"\1'", cell)


class RatingStore:
    """Reads and writes the raters' files of one dataset."""

    def __init__(self, dataset: Path) -> None:
        self.folder = ratings_folder(dataset)
        try:
            self.folder.mkdir(exist_ok=True)
            with self._lock():
                pass
        except OSError as error:
            raise BadInput(f"Cannot write in {self.folder}: {error.strerror}. Rate a copy of the dataset.") from None

    def answers(self, rater: str) -> dict[str, str]:
        """Return a rater's answers, by the item's name as `inert` writes it."""
        return {item: row.get("answer", "") for item, row in self._rows(rater).items()}

    def save(self, rater: str, item: RatingItem, answer: str) -> None:
        cells = dict(zip(COLUMNS, (item.name, item.row.id, item.target, item.question, answer), strict=True))
        try:
            with self._lock():
                rows, name = self._rows(rater), inert(item.name)
                rows[name] = rows.get(name, {}) | cells
                write_atomically(self._path(rater), _csv(list(rows.values())))
        except OSError as error:
            raise BadInput(
                f"Cannot write {self._path(rater)}: {error.strerror}. Mend that, and answer again."
            ) from None

    def _rows(self, rater: str) -> dict[str, dict[str, str]]:
        path = self._path(rater)
        if not path.exists() or re.fullmatch(r"\W*(item\b.*)?\s*", read_text(path)):  # at most a header
            return {}
        return {inert(row.cells["item"]): row.cells for row in read_table(path, "item")}

    def _path(self, rater: str) -> Path:
        return self.folder / f"{safe_name(rater)}.csv"

    def _lock(self) -> FileLock:
        """Return a lock against other threads, and against another `rate` on this dataset."""
        return FileLock(self.folder / ".lock")


def _csv(rows: list[dict[str, str]]) -> bytes:
    # A column that someone added, such as notes, is kept.
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(name, "")) for name in columns] for row in rows)
    return text.getvalue().encode()
