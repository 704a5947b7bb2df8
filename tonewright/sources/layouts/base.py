"""What every layout gives: a table of records, and what it knows about their columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tonewright.errors import BadInput
from tonewright.schemas.base import suggest
from tonewright.schemas.source import Source


class CorpusRecord(NamedTuple):
    """One row as the corpus has it."""

    place: str  # such as "line 3"
    cells: dict[str, Any]  # text or an AudioCell, by lower-case column name; blank cells are absent
    folder: Path | None = None  # of its own file, in a corpus of several


@dataclass
class Table:
    """A corpus's records, before their columns are mapped to the source fields."""

    layout: str  # its name, for `plan`
    records: list[CorpusRecord]
    folders: list[Path]  # where relative audio paths may start, in order of preference
    header: list[str] = field(default_factory=list)  # columns that exist even if they are blank
    columns: dict[str, str | None] = field(default_factory=dict)  # as a source's `columns`, which overrides it
    values: dict[str, str | None] = field(default_factory=dict)  # likewise
    is_usable_as_text: bool = False  # its scripts are published apart from its audio
    file_name: str = ""

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.header, *(name for record in self.records for name in record.cells)]))

    def has(self, *columns: str) -> bool:
        return set(columns) <= set(self.names)


def check_split(source: Source, names: Iterable[str]) -> None:
    """Refuse a `split` that the corpus does not have."""
    if source.split and source.split not in (known := set(names)):
        remedy = suggest(source.split, known) if known else "remove `split`."
        raise BadInput(f"{source.path} has no split '{source.split}'; {remedy}")
