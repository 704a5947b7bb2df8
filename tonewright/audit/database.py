"""A dataset as DuckDB views, and a user's read-only query on them."""

import math
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import duckdb
import pyarrow.dataset

from tonewright.errors import BadInput, CheckFailed
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import AudioColumns, Dialogue, Reject
from tonewright.store.dataset import require_manifest

_VIEWS = """
CREATE VIEW turns AS SELECT id, split, "group", language, topic, target, turn.* FROM (
    SELECT id, split, "group", language, topic, unnest(history || [query] || responses) AS turn,
        unnest([format('history-{}', n) FOR n IN range(1, len(history) + 1)] || ['query']
            || [format('response-{}', n) FOR n IN range(1, len(responses) + 1)]) AS target
    FROM dialogues);
CREATE VIEW steps AS SELECT id, split, number, step.* FROM (
    SELECT id, split, unnest(provenance) AS step, generate_subscripts(provenance, 1) AS number FROM dialogues);
"""


def connect(folder: Path) -> duckdb.DuckDBPyConnection:
    """Views `dialogues`, `rejects`, `turns` and `steps`, none with audio, and `audio`. No other file is reachable."""
    manifest = require_manifest(folder)
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    audio = ", ".join(AudioColumns.model_fields)
    for view, kind, shards in (("dialogues", Dialogue, manifest.shards), ("rejects", Reject, manifest.rejects)):
        for shard in shards:
            if not (folder / shard.path).is_file():
                raise CheckFailed(f"{folder / shard.path} is missing. Restore it, or run the build again.")
        # Through Arrow, since DuckDB would read brackets and stars in a path as a pattern.
        paths = [str((folder / shard.path).resolve()) for shard in shards]
        database.register(f"_{view}", pyarrow.dataset.dataset(paths, arrow_schema(kind), "parquet"))
        database.execute(f"CREATE VIEW {view} AS SELECT * EXCLUDE ({audio}) FROM _{view}")
    database.execute(f"CREATE VIEW audio AS SELECT id, split, {audio} FROM _dialogues; {_VIEWS}")
    database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    return database


def run_query(folder: Path, query: str) -> list[dict[str, Any]]:
    with connect(folder) as database:
        try:
            statements = database.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise BadInput("Give one SELECT statement: a dataset is read-only.")
            # Selecting from the query renames repeated columns, which one mapping could not hold.
            result = database.sql(query).project("*")
            return [dict(zip(result.columns, map(_plain, row), strict=True)) for row in result.fetchall()]
        except duckdb.Error as error:
            if "Parquet" in str(error):
                raise CheckFailed(f"A shard of {folder} is damaged: {error}") from None
            raise BadInput(f"{error}\nThe tables are dialogues, turns, steps, rejects and audio.") from None


def _plain(value: Any) -> Any:
    """The value in JSON's types."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, Decimal | float):
        return float(value) if math.isfinite(value) else None
    return str(value) if isinstance(value, date | time | timedelta | UUID) else value
