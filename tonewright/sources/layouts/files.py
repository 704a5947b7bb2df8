"""Read one table file by its format, or join the tables of several."""

from pathlib import Path

from tonewright.schemas.source import Source
from tonewright.sources.layouts import parquet, text_table, workbook
from tonewright.sources.layouts.base import CorpusRecord, Table

SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".gz", *parquet.SUFFIXES, *workbook.SUFFIXES)


def read_file(source: Source, path: Path) -> Table:
    for module in (parquet, workbook):
        if path.suffix.lower() in module.SUFFIXES:
            table: Table = module.read(source, path)
            return table
    return text_table.read(source, path)


def read_files(source: Source, paths: list[Path], layout: str | None = None) -> Table:
    """Join files of the source's folder. Each record's place names its file."""
    joined = Table("", [], [source.path], file_name=paths[0].name)
    for path in paths:
        table, name, folder = read_file(source, path), path.relative_to(source.path).as_posix(), path.parent
        joined.layout = layout or table.layout
        joined.header += table.header
        joined.columns |= table.columns
        joined.records += [CorpusRecord(f"{name}, {record.place}", record.cells, folder) for record in table.records]
    return joined
