"""A Parquet file, with audio and class labels as Hugging Face `datasets` stores them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.errors import BadInput
from tonewright.files.table import text_cells
from tonewright.schemas.source import Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.layouts.base import CorpusRecord, Table
from tonewright.sources.spellings import LABEL_COLUMNS, mostly_emotions

SUFFIXES = (".parquet", ".pq")
_ROWS_AT_ONCE = 256


def read(source: Source, path: Path) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            header = [name.strip().lower() for name in file.schema_arrow.names]
            table = Table("Parquet", list(_records(source, path, file)), [path.parent], header)
            for name, classes in _class_names(file.schema_arrow).items():
                if name.lower() in LABEL_COLUMNS and mostly_emotions(list(map(str, classes))):
                    table.columns["emotion"] = name.lower()
            return table
    except (OSError, pa.ArrowException) as error:
        raise BadInput(f"Cannot read {path} as Parquet: {error}") from None


def _records(source: Source, path: Path, file: pq.ParquetFile) -> Iterator[CorpusRecord]:
    columns = [field.name for field in file.schema_arrow if not _is_array_of_numbers(field.type)]
    classes, number = _class_names(file.schema_arrow), 0
    for group in range(file.num_row_groups):
        batches = file.iter_batches(_ROWS_AT_ONCE, [group], columns, use_threads=False)
        for row, record in enumerate(record for batch in batches for record in batch.to_pylist()):
            number += 1
            audio = {}
            for name, value in record.items():
                if name in classes and isinstance(value, int) and str(value) not in source.values:
                    record[name] = classes[name][value] if 0 <= value < len(classes[name]) else None  # -1: unlabelled
                elif isinstance(value, bytes) or (isinstance(value, dict) and value.keys() & {"bytes", "path"}):
                    stored: dict[str, Any] = {"bytes": value} if isinstance(value, bytes) else value
                    record[name] = stored.get("path")
                    if stored.get("bytes"):
                        called = Path(stored.get("path") or f"row {number}").name
                        audio[name.strip().lower()] = AudioCell(called, path, (name, group, row))
                elif isinstance(value, dict | list):
                    record[name] = json.dumps(value, ensure_ascii=False, default=str)
            yield CorpusRecord(f"row {number}", text_cells(record.items()) | audio)


def _is_array_of_numbers(kind: pa.DataType) -> bool:
    """Features and tokens are no field's value, and would take many times the memory of the text."""
    if not hasattr(kind, "value_type") or pa.types.is_dictionary(kind):
        return False
    inner = kind.value_type
    return bool(pa.types.is_floating(inner) or pa.types.is_integer(inner) or _is_array_of_numbers(inner))


def _class_names(schema: pa.Schema) -> dict[str, list[Any]]:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: one["names"] for name, one in features.items() if "names" in one and isinstance(one, dict)}
    return {}
