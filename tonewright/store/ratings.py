"""Where a dataset keeps its raters' answers: `ratings/`, with one CSV file for each rater."""

import re
import unicodedata
from pathlib import Path

from tonewright.files.table import TableRow, read_table
from tonewright.files.text import read_text
from tonewright.store.dataset import MANIFEST

RATINGS = "ratings"
_NOT_BAD = ("", "no", "n", "false", "0", "0.0", "na", "n/a", "nan", "-")


def folded_name(name: str) -> str:
    """A rater's name as its file spells it, where Weiß is weiss. `push` looks for names in the same form."""
    return unicodedata.normalize("NFKC", name).casefold()


def ratings_folder(dataset: Path) -> Path:
    """Return the ratings folder, which all versions share, so that no rebuild or `versions prune` loses an answer."""
    above = dataset.resolve().parent
    return (above.parent if above.name == "versions" and (above.parent / MANIFEST).exists() else dataset) / RATINGS


def rater_rows(path: Path, required: str = "id") -> list[TableRow]:
    """The rows of a rater's file. One that is empty, or has only its header, has none."""
    lines = [line for line in read_text(path).splitlines() if re.search(r"\w", line)]
    if not lines or (
        len(lines) == 1 and "{" not in lines[0] and re.search(rf"\b{re.escape(required)}\b", lines[0], re.I)
    ):
        return []
    return read_table(path, required)


def is_marked_bad(cell: str) -> bool:
    """Whether a cell of the `bad` column marks its row. In a spreadsheet, people write yes, x, 1 or TRUE."""
    return cell.strip().lower() not in _NOT_BAD
