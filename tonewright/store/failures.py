"""What the journal remembers of calls that gave nothing usable."""

from collections.abc import Iterable
from typing import NamedTuple

from tonewright.schemas.base import digest
from tonewright.store.journal import Journal

FailedCall = tuple[str, str]  # its journal key, and what went wrong


class PastFailure(NamedTuple):
    """Both fields are None for a call that only went unanswered."""

    replaced: str | None  # what went wrong, if something else was made in the call's place
    unusable: str | None  # what was wrong with its answer


def note_replaced(journal: Journal, failures: Iterable[FailedCall]) -> None:
    """These calls are never tried again."""
    for key, error in failures:
        journal.put("failure", digest("failure", key), {"error": error}, durable=False)


def note_failed(journal: Journal, key: str, unusable: str | None) -> None:
    """The note has a key of its own, since entries that different processes write under one key have no order."""
    journal.put("failure", digest("failed", key), {"unusable": unusable} if unusable else {}, durable=False)


def past_failure(journal: Journal, key: str) -> PastFailure | None:
    notes = [note for kind in ("failed", "failure") if (note := journal.get(digest(kind, key))) is not None]
    merged = {name: text for note in notes for name, text in note.items()}
    return PastFailure(merged.get("error"), merged.get("unusable")) if notes else None
