"""What the journal remembers of calls that gave nothing usable.

Each kind of note has a key of its own, since entries that different processes write under one key have no order.
"""

from collections.abc import Iterable

from tonewright.schemas.base import digest
from tonewright.store.journal import Journal

FailedCall = tuple[str, str]  # its journal key, and what went wrong


def note_replaced(journal: Journal, failures: Iterable[FailedCall]) -> None:
    """Something else was made in the place of these calls, so they are never tried again."""
    for key, error in failures:
        journal.put("failure", digest("failure", key), {"error": error}, durable=False)


def why_replaced(journal: Journal, key: str) -> str | None:
    return (journal.get(digest("failure", key)) or {}).get("error")


def note_failed(journal: Journal, key: str, unusable: str | None) -> None:
    """`unusable` says what was wrong with the call's answer, if it had one."""
    note = digest("unusable" if unusable else "unanswered", key)
    if journal.get(note) is None:
        journal.put("failure", note, {"unusable": unusable}, durable=False)


def why_unusable(journal: Journal, key: str) -> str | None:
    # Stored journals also have this note under the key of `note_replaced`.
    return (journal.get(digest("unusable", key)) or journal.get(digest("failure", key)) or {}).get("unusable")


def has_failed(journal: Journal, key: str) -> bool:
    return any(journal.get(digest(kind, key)) is not None for kind in ("failure", "unusable", "unanswered"))
