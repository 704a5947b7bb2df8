"""Write and read Parquet shards, bounded by size and named by their hash."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.errors import StoppedShort
from tonewright.files.atomic import sync
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import AudioColumns, Dialogue, Reject
from tonewright.schemas.manifest import Shard
from tonewright.schemas.spec import Storage
from tonewright.store.clips import ClipStore

_MB = 1_000_000
_ROWS_AT_ONCE = 16  # as Python objects, and between two checks of a page's size
_RowGroup = tuple[pa.Table, int]  # and its bytes


def write_shards(rows: Iterable[Dialogue], clips: ClipStore, limits: Storage, folder: Path) -> list[Shard]:
    """Write one split's rows, or its rejects, under `folder`. Only a single script's rows can exceed a limit."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return []
    schema = arrow_schema(type(first))
    home = folder / ("rejects" if isinstance(first, Reject) else "data")
    home.mkdir(parents=True, exist_ok=True)
    groups = _row_groups(chain([first], rows), schema, clips, min(limits.row_group_mb, limits.shard_mb) * _MB)
    shards, group = [], next(groups, None)
    while group:
        path, count, size, first_slot = home / "open.partial", 0, 0, group[0]["slot"][0].as_py()
        with pq.ParquetWriter(path, schema, compression="zstd", write_page_index=True) as writer:
            while group and (count == 0 or size + group[1] <= limits.shard_mb * _MB):
                writer.write_table(group[0])
                count, size = count + len(group[0]), size + group[1]
                del group  # or two would be held at once
                group = next(groups, None)
        sync(path)
        sha256 = file_sha256(path)
        path = path.rename(home / f"{first.split}-{first_slot:07d}-{sha256[:16]}.parquet")
        name = f"{home.name}/{path.name}"
        shards.append(Shard(path=name, split=first.split, sha256=sha256, rows=count, bytes=path.stat().st_size))
    return shards


def read_rows(dataset: Path, shard: Shard) -> Iterator[Dialogue]:
    """A shard's rows, without their audio. A field that was added after the shard was written is None."""
    return read_rows_at(dataset / shard.path)


def read_rows_at(path: Path) -> Iterator[Dialogue]:
    """Likewise, for a shard that no manifest need list."""
    kind = Reject if path.parent.name == "rejects" else Dialogue
    return (kind.model_validate(record) for record in _records(path, list(kind.model_fields)))


def read_clips(dataset: Path, shard: Shard) -> Iterator[list[bytes | None]]:
    """Each row's clips, in the order of its turns."""
    for record in _records(dataset / shard.path, list(AudioColumns.model_fields)):
        cells = [*record["history_audio"], record["query_audio"], *record["response_audio"]]
        yield [cell and cell["bytes"] for cell in cells]


def is_intact(dataset: Path, shard: Shard) -> bool:
    """Whether the shard's file exists and has the hash that the manifest gives."""
    return (dataset / shard.path).is_file() and file_sha256(dataset / shard.path) == shard.sha256


def has_its_hash(path: Path) -> bool:
    """Whether a shard's hash begins as its name says."""
    return file_sha256(path).startswith(path.stem.rpartition("-")[2])


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _records(path: Path, columns: list[str]) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(path, buffer_size=_MB, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(_ROWS_AT_ONCE, [group], columns, use_threads=False):
                yield from batch.to_pylist()


def _row_groups(rows: Iterable[Dialogue], schema: pa.Schema, clips: ClipStore, limit: float) -> Iterator[_RowGroup]:
    """Join the rows with their clips, in Parquet row groups of about `limit` bytes."""
    batches: list[pa.RecordBatch] = []
    records: list[dict[str, Any]] = []
    total = 0
    for row in rows:
        audio = [_audio(row, target, turn.sha256, clips) for target, turn in row.turns()]
        size = len(row.model_dump_json()) + sum(len(cell["bytes"]) for cell in audio if cell)
        # A script's variants stay in one shard, so that a rebuild keeps or remakes them together.
        is_full = records and total + size > limit and not (row.variant and row.group == records[-1]["group"])
        if is_full or len(records) == _ROWS_AT_ONCE:
            batches.append(pa.RecordBatch.from_pylist(records, schema))
            records = []
        if is_full:
            yield pa.Table.from_batches(batches), total
            batches, total = [], 0
        at = len(row.history)
        columns = {"history_audio": audio[:at], "query_audio": audio[at], "response_audio": audio[at + 1 :]}
        records.append(row.model_dump() | columns)
        total += size
    yield pa.Table.from_batches([*batches, pa.RecordBatch.from_pylist(records, schema)]), total


def _audio(row: Dialogue, target: str, sha256: str | None, clips: ClipStore) -> dict[str, Any] | None:
    if sha256 is None:
        return None
    if (flac := clips.get(sha256)) is None:
        raise StoppedShort(f"The {target} clip of {row.id} vanished from .work during the build. Run the build again.")
    return {"bytes": flac, "path": f"{row.id}-{target}.flac"}
