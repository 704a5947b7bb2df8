"""Draw a stratified sample of rows, and read their clips."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.audit.database import Database, records
from tonewright.errors import CheckFailed
from tonewright.schemas.dialogue import AudioColumns, Dialogue, Reject

_GENERATOR = "[s.generator FOR s IN provenance IF s.stage IN ('{}', 'import')][1]"
_STRATA = f"""split, recipe, language, task, variant, coalesce(query.emotion, query.semantic_emotion),
    {_GENERATOR.format("llm")}, {_GENERATOR.format("tts")}"""
RowInShard = tuple[Dialogue, Path]  # a row, and its shard


def draw(database: Database, folder: Path, kind: type[Dialogue], size: int, variants: bool = False) -> list[RowInShard]:
    """Rows spread evenly over splits, labels and generators. A larger draw begins with a smaller one.

    With `variants`, a row comes with the other variants of its script.
    """
    view, reason = ("rejects", "reason") if kind is Reject else ("dialogues", "NULL")
    query = f"SELECT id, {reason}, {_STRATA} FROM {view} ORDER BY md5(id), id"
    ids = list(_spread(database.sql(query).fetchall(), size))
    return rows_by_id(database, folder, kind, _with_variants(database, ids)[:size] if variants else ids)


def rows_by_id(database: Database, folder: Path, kind: type[Dialogue], ids: list[str]) -> list[RowInShard]:
    if not ids:
        return []
    view, home = ("rejects", "rejects") if kind is Reject else ("dialogues", "data")
    found = {row["id"]: row for row in records(database, f"FROM {view} WHERE id IN ?", ids)}
    return [(kind.model_validate(found[at]), folder / home / found[at]["shard"]) for at in ids]


def _with_variants(database: Database, ids: list[str]) -> list[str]:
    query = 'SELECT list(id ORDER BY slot, id) FROM dialogues WHERE variant IS NOT NULL GROUP BY split, "group"'
    groups = {row_id: group for (group,) in database.sql(query).fetchall() for row_id in group}
    return list(dict.fromkeys(member for row_id in ids for member in groups.get(row_id, [row_id])))


def _spread(rows: list[tuple[str, ...]], size: int) -> Iterator[str]:
    """Each next row comes from the stratum whose values were drawn least so far."""
    strata: defaultdict[tuple[tuple[int, str], ...], list[str]] = defaultdict(list)
    for row_id, *values in reversed(rows):
        strata[tuple(enumerate(values))].append(row_id)
    drawn = Counter[tuple[int, str]]()
    for _ in range(min(size, len(rows))):
        least = min(filter(strata.__getitem__, strata), key=lambda stratum: sum(drawn[value] for value in stratum))
        drawn.update(least)
        yield strata[least].pop()


def clips_of(rows: Sequence[RowInShard]) -> Iterator[tuple[str, str, bytes]]:
    """The id, target and FLAC of each clip. Only the row groups that hold these rows are read."""
    for path in sorted({path for _, path in rows}):
        wanted = {row.id: row for row, home in rows if home == path}
        try:
            for row_id, cells in _audio_cells(path, set(wanted)):
                for (target, _), cell in zip(wanted[row_id].turns(), cells, strict=True):
                    if cell:
                        yield row_id, target, cell["bytes"]
        except (OSError, ValueError, pa.ArrowException):
            raise CheckFailed(f"The audio in {path} is damaged. Restore it, or run the build again.") from None


def _audio_cells(path: Path, ids: set[str]) -> Iterator[tuple[str, list[dict[str, bytes] | None]]]:
    with pq.ParquetFile(path, buffer_size=1_000_000, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            here = file.read_row_group(group, columns=["id"])["id"].to_pylist()
            if not (places := [at for at, row_id in enumerate(here) if row_id in ids]):
                continue
            rows = file.iter_batches(1, [group], list(AudioColumns.model_fields), use_threads=False)
            for row_id, audio in zip(here[: places[-1] + 1], rows, strict=False):
                if row_id in ids:
                    (cells,) = audio.to_pylist()
                    yield row_id, [*cells["history_audio"], cells["query_audio"], *cells["response_audio"]]
