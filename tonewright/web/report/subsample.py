"""Replace a dataset's views with a subsample of bounded size, so that the report stays quick on any dataset."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.audit.database import Database
from tonewright.errors import CheckFailed
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest

ROWS_A_SPLIT = 2000
_RUN = 24  # neighbouring slots share a row group, and a run of this length cuts no script's variants apart


def subsample_views(database: Database, folder: Path, manifest: Manifest) -> None:
    """Keep evenly spaced runs of slots, about `ROWS_A_SPLIT` a split, with those slots' rejects."""
    for view, kind, shards in (("dialogues", Dialogue, manifest.shards), ("rejects", Reject, manifest.rejects)):
        columns = list(kind.model_fields)
        parts = [arrow_schema(kind).empty_table().select(columns).append_column("shard", pa.array([], pa.string()))]
        for shard in shards:
            stride = max(1, ceil(manifest.counts.splits.get(shard.split, 0) / ROWS_A_SPLIT))
            parts += _every(stride, folder / shard.path, columns)
        # A table of DuckDB's own is quicker to ask many times than Arrow's.
        database.from_arrow(pa.concat_tables(parts, promote_options="permissive")).create(f"subsampled_{view}")
        database.execute(f"CREATE OR REPLACE VIEW {view} AS FROM subsampled_{view}")


def _every(stride: int, path: Path, columns: list[str]) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                slots = file.read_row_group(group, columns=["slot"])["slot"].to_numpy()
                if (kept := slots // _RUN % stride == 0).any():
                    rows = file.read_row_group(group, columns=columns).filter(kept)
                    yield rows.append_column("shard", pa.repeat(path.name, len(rows)))
    except (OSError, pa.ArrowException):
        raise CheckFailed(f"{path} is damaged. Restore it, or run the build again.") from None
