"""Parse numbers in a user's table, and quote examples in messages."""

import math
import re
from collections.abc import Iterable, Sequence

from tonewright.errors import BadInput

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_EXAMPLES = 3


def number(cell: str, place: str, remedy: str) -> float:
    """Parse a number. A decimal comma is accepted unless it could be a thousands separator."""
    text = cell.replace("\u2212", "-")
    readable = _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text)
    if not readable or not math.isfinite(value := float(text.replace(",", "."))) or abs(value) > 1e9:
        raise BadInput(f"{place}: '{cell[:60]}' is not a plain number. {remedy}")
    return value


class Examples:
    """Counts names, and keeps only the few that a message quotes."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    def add(self, names: Iterable[str]) -> "Examples":
        for name in names:
            self.count += 1
            if len(self._first) <= _EXAMPLES:
                self._first.append(name)
        return self

    def __str__(self) -> str:
        return examples(self._first)


def examples(names: Sequence[str]) -> str:
    return ", ".join(name[:80] for name in names[:_EXAMPLES]) + (", ..." if len(names) > _EXAMPLES else "")
