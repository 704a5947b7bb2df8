"""Read a source of any layout, and describe what was found in it."""

from dataclasses import dataclass, field

from tonewright.errors import BadInput
from tonewright.schemas.source import Source
from tonewright.sources.cells import Cells, to_cells
from tonewright.sources.columns import ColumnMap
from tonewright.sources.layouts import tonewright
from tonewright.sources.layouts.registry import read_table


@dataclass(frozen=True)
class Corpus:
    """What is true of a whole source, as it was read."""

    layout: str
    rows: int
    columns: dict[str, str] = field(default_factory=dict)  # by field
    unused: list[str] = field(default_factory=list)
    guessed: frozenset[str] = frozenset()  # the fields whose columns neither the spec nor their own name gave
    values: dict[str, str | None] = field(default_factory=dict)  # the layout's spellings of labels, and the source's
    prompts: dict[str, str] = field(default_factory=dict)  # the templates that copied rows were written with, by id


def read_corpus(source: Source) -> tuple[Corpus, list[Cells]]:
    if tonewright.is_dataset(source):
        if not (rows := tonewright.read(source)):
            raise BadInput(f"{source.path} has no rows.")
        return Corpus("Tonewright dataset", len(rows), prompts=tonewright.prompts(source)), rows
    table = read_table(source)
    if not table.records:
        raise BadInput(f"{source.path} has no rows.")
    columns = ColumnMap(source, table)
    rows = to_cells(source, table, columns)
    unused = [name for name in table.names if name and name not in columns.by_field.values()]
    return Corpus(
        table.layout, len(rows), columns.by_field, unused, columns.guessed, table.values | source.values
    ), rows
