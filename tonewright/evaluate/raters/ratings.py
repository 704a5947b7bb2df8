"""Raters' files, one a rater: those that `rate` writes, or any table of ids and scores."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.evaluate.cells import number
from tonewright.files.paths import files_in
from tonewright.files.table import NoSuchColumn, TableRow, column_names
from tonewright.schemas.base import suggest
from tonewright.schemas.labels import EMOTIONS, canonical
from tonewright.store.dataset import MANIFEST
from tonewright.store.ratings import RATINGS, rater_rows, ratings_folder

Key = tuple[str, str | None]  # an id, and for `rate`'s files the turn
Answers = dict[Key, dict[str, float | str]]  # by item, then by rater

SCALES = {"grade": range(1, 5), "naturalness": range(1, 6)}
QUESTIONS = (*SCALES, "emotion")
_RATE_COLUMNS = {"item", "id", "target", "question"}
_NO_ANSWER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".")


def rater_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Each rater's file by its name. A folder stands for the CSV files in it, and a dataset for its ratings."""
    files = []
    for path in paths:
        folder = ratings_folder(path) if (path / MANIFEST).exists() else path
        found = files_in(folder, ".csv") if path.is_dir() else [path]
        if not found:
            raise BadInput(f"{folder} holds no CSV files. `tonewright rate` writes one for each rater.")
        files += found
    if not files:
        raise BadInput("Give one file for each rater, or a dataset's folder.")
    for position, file in enumerate(files):
        if file.resolve() in (earlier.resolve() for earlier in files[:position]):
            raise BadInput(f"{file} is given twice, and a rater always agrees with themselves. Give it once.")
    stems = [file.stem for file in files]
    return dict(zip(stems if len(set(stems)) == len(stems) else map(str, files), files, strict=True))


def dataset_of(paths: Sequence[Path]) -> Path | None:
    """Return the one dataset that the paths name or whose ratings folder holds them, if there is just one."""
    homes = {path.absolute() if path.is_dir() else path.absolute().parent for path in paths}
    found = {path.resolve() for path in paths if (path / MANIFEST).exists()} or {
        home.parent.resolve() for home in homes if home.name == RATINGS and (home.parent / MANIFEST).exists()
    }
    return found.pop() if len(found) == 1 else None


def read_ratings(files: dict[str, Path], id_column: str | None, score_column: str | None) -> dict[str, Answers]:
    """The answers to each question. A table that is not `rate`'s has one question, named as its column."""
    id_column, wanted = (id_column or "id").strip().lower(), (score_column or "answer").strip().lower()
    questions: defaultdict[str, Answers] = defaultdict(dict)
    for rater, path in files.items():
        if not (rows := _read(path, id_column)):
            continue
        columns = {name for row in rows for name in row.cells} | {
            name.lower() for name in column_names(path, id_column)
        }
        from_rate = columns >= _RATE_COLUMNS and wanted == "answer"
        if wanted not in columns:
            remedy = suggest(wanted, columns) if score_column else f"--score names one of {', '.join(sorted(columns))}"
            raise BadInput(f"{path} has no ratings in a `{wanted}` column; {remedy}")
        lines: dict[tuple[str, Key], int] = {}
        for row in rows:
            place = f"{path}, line {row.line}"
            question, key = _rated_item(place, row) if from_rate else (wanted, (_id(row.cells[id_column]), None))
            if (first := lines.setdefault((question, key), row.line)) != row.line:
                name = "/".join(filter(None, key))
                raise BadInput(f"{place}: '{name}' is also on line {first}. Give each item one row for each rater.")
            if (cell := row.cells.get(wanted, "")).lower() not in _NO_ANSWER:
                questions[question].setdefault(key, {})[rater] = _answer(place, cell, question if from_rate else None)
    return questions


def _read(path: Path, id_column: str) -> list[TableRow]:
    try:
        return rater_rows(path, id_column)
    except NoSuchColumn as error:
        raise BadInput(f"{error} --id names the column that tells its items apart.") from None


def _id(cell: str) -> str:
    """A spreadsheet or a data frame may save the id 7 as 7.0."""
    return re.sub(r"\A(\d+)\.0+\Z", r"\1", cell)


def _rated_item(place: str, row: TableRow) -> tuple[str, Key]:
    question = row.cells.get("question", "").lower()
    if question not in QUESTIONS:
        raise BadInput(f"{place}: unknown question '{question}'; {suggest(question, QUESTIONS)}")
    if absent := [name for name in ("id", "target") if name not in row.cells]:
        raise BadInput(f"{place}: `{absent[0]}` is missing or blank.")
    return question, (row.cells["id"], row.cells["target"].lower())


def _answer(place: str, cell: str, question: str | None) -> float | str:
    if question not in SCALES and canonical(cell) in EMOTIONS:
        return canonical(cell)
    if question == "emotion":
        raise BadInput(f"{place}: unknown emotion '{cell}'; {suggest(cell, EMOTIONS)}")
    value = number(cell, place, "Write each step of the scale as a number, and leave a missing rating blank.")
    if question and value not in (scale := SCALES[question]):
        raise BadInput(f"{place}: {question} is a whole number from {scale[0]} to {scale[-1]}, not '{cell}'.")
    return value
