"""A dataset's shards as DuckDB views. A column that a query does not name is never read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.paths import files_in
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import AudioColumns, Dialogue, Reject
from tonewright.store.dataset import require_manifest
from tonewright.store.ratings import is_marked_bad, rater_rows, ratings_folder

Database = duckdb.DuckDBPyConnection

_VIEWS = """
CREATE VIEW turns AS SELECT id, split, "group", language, topic, target, turn.* FROM (
    SELECT id, split, "group", language, topic, unnest(history || [query] || responses) AS turn,
        unnest([format('history-{}', n) FOR n IN range(1, len(history) + 1)] || ['query']
            || [format('response-{}', n) FOR n IN range(1, len(responses) + 1)]) AS target
    FROM dialogues);
CREATE VIEW steps AS SELECT id, split, number, step.* FROM (
    SELECT id, split, unnest(provenance) AS step, generate_subscripts(provenance, 1) AS number FROM dialogues);
"""


@dataclass(frozen=True)
class Files:
    """The shard files to query: accepted rows and rejects. `ratings` is the folder of raters' files."""

    data: Sequence[Path]
    rejects: Sequence[Path] = ()
    ratings: Path | None = None

    @classmethod
    def listed(cls, folder: Path) -> "Files":
        """The current version, as its manifest lists it."""
        manifest = require_manifest(folder)
        data, rejects = ([folder / shard.path for shard in shards] for shards in (manifest.shards, manifest.rejects))
        return cls(data, rejects, ratings_folder(folder))

    @classmethod
    def present(cls, folder: Path) -> "Files":
        """Whatever shards lie in the folder, listed or not."""
        if not (data := sorted(folder.glob("data/*.parquet"))):
            require_manifest(folder)
            raise BadInput(f"{folder} has no shards under data/.")
        return cls(data, sorted(folder.glob("rejects/*.parquet")), ratings_folder(folder))


@contextmanager
def connect(files: Files) -> Iterator[Database]:
    """Views `dialogues`, `rejects`, `turns`, `steps`, `ratings` and, for the clips, `audio`. No file is reachable."""
    audio = ", ".join(AudioColumns.model_fields)
    with duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}) as database:
        for view, kind, paths in (("dialogues", Dialogue, files.data), ("rejects", Reject, files.rejects)):
            database.register(f"_{view}", _arrow_dataset(paths, kind))
            database.execute(f"CREATE VIEW {view} AS SELECT * EXCLUDE ({audio}) FROM _{view}")
        database.execute(f"CREATE VIEW audio AS SELECT id, split, {audio} FROM _dialogues; {_VIEWS}")
        _add_ratings(database, files.ratings)
        database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
        try:
            yield database
        except duckdb.Error as error:
            raise CheckFailed(f"A shard cannot be read: {error}. `tonewright verify` names it.") from None


def records(database: Database, query: str, *parameters: object) -> list[dict[str, Any]]:
    result = database.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _add_ratings(database: Database, folder: Path | None) -> None:
    """A rater's file that cannot be read fails only the queries that use `ratings`."""
    names = ("rater", "id", "target", "question", "answer", "note")
    schema = pa.schema([*((name, pa.string()) for name in names), ("bad", pa.bool_())])
    try:
        paths = files_in(folder, ".csv") if folder and folder.is_dir() else []
        rows, condition = (
            [
                row.cells | {"rater": path.stem, "bad": is_marked_bad(row.cells.get("bad", ""))}
                for path in paths
                for row in rater_rows(path)
            ],
            "true",
        )
    except BadInput as error:
        rows, condition = [{}], f"error({duckdb.ConstantExpression(str(error))})"
    # The error stands in every column as well, or a filter on one of them would run first and hide it.
    database.register("_ratings", pa.Table.from_pylist(rows, schema))
    database.execute(
        "CREATE VIEW ratings AS SELECT rater, id, lower(target) AS target, lower(question) AS question, "
        "lower(answer) AS answer, try_cast(replace(answer, ',', '.') AS DOUBLE) AS score, bad, note "
        f'FROM (SELECT CASE WHEN {condition} THEN COLUMNS(*) END AS "\\0" FROM _ratings WHERE {condition})'
    )


def _arrow_dataset(paths: Sequence[Path], kind: type[Dialogue]) -> Any:
    """The shards as one Arrow dataset, since DuckDB would read brackets and stars in a path as a pattern."""
    required = [name for name, field in kind.model_fields.items() if field.default is not None]
    for path in paths:
        try:
            names = pyarrow.parquet.read_schema(path).names
        except (OSError, pa.ArrowInvalid):
            raise CheckFailed(f"{path} is missing or damaged. Restore it, or run the build again.") from None
        # Arrow fills an absent column with nulls. That is right for an optional one, which may be newer than the shard,
        # but an audit of null provenance would find nothing.
        if absent := [name for name in required if name not in names]:
            raise CheckFailed(f"{path} lacks the column `{absent[0]}`. Restore it, or run the build again.")
    found = pyarrow.dataset.FileSystemDataset.from_paths(
        [str(path.resolve()) for path in paths],
        arrow_schema(kind).append(pa.field("shard", pa.string())),
        pyarrow.dataset.ParquetFileFormat(),
        pyarrow.fs.LocalFileSystem(),
        partitions=[pyarrow.dataset.field("shard") == path.name for path in paths],
    )
    return _ReadAsNeeded(list(found.get_fragments()), found.schema, found.format, found.filesystem)


class _ReadAsNeeded(pyarrow.dataset.FileSystemDataset):  # type: ignore[misc]
    """DuckDB scans with Arrow's defaults, which read four whole shards ahead of it."""

    def scanner(self, **options: Any) -> Any:
        return super().scanner(**options | {"batch_size": 256, "batch_readahead": 1, "fragment_readahead": 1})
