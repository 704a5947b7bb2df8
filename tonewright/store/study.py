"""The samples that people rate, under `ratings/study/`. They are copies, so no build or prune alters them."""

from pathlib import Path

from pydantic import ValidationError

from tonewright.errors import BadInput
from tonewright.files.atomic import write_atomically
from tonewright.schemas.dialogue import Dialogue, Record
from tonewright.store.clips import ClipStore
from tonewright.store.ratings import ratings_folder


class Study(Record):
    """One sample of a dataset."""

    version: int  # the one that it was first drawn from
    salt: str  # fixes the order of its items, and their keys
    size: int  # as asked for; a small dataset gives fewer
    ids: list[str]


class Studies(Record):
    """A dataset's studies, the one in progress last, and every row that they have drawn."""

    studies: list[Study] = []
    rows: dict[str, Dialogue] = {}


def read_studies(dataset: Path) -> Studies:
    path = _path(dataset)
    try:
        return Studies.model_validate_json(path.read_bytes()) if path.exists() else Studies()
    except (OSError, ValidationError):
        raise BadInput(
            f"{path} is damaged. Restore it, or delete it so that `rate` draws a new sample. The answers are not in it."
        ) from None


def write_studies(dataset: Path, studies: Studies) -> None:
    write_atomically(_path(dataset), studies.model_dump_json().encode())


def study_clips(dataset: Path) -> ClipStore:
    return ClipStore(_path(dataset).parent)


def _path(dataset: Path) -> Path:
    return ratings_folder(dataset) / "study" / "studies.json"
