"""A user's read-only query on a dataset."""

import math
from collections.abc import Collection
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import duckdb

from tonewright.audit.database import Files, connect
from tonewright.errors import BadInput


def run_query(folder: Path, query: str) -> list[dict[str, Any]]:
    with connect(Files.listed(folder)) as database:
        try:
            statements = database.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise BadInput("Give one SELECT statement: a dataset is read-only.")
            # Selecting from the query renames repeated columns, which one mapping could not hold.
            result = database.sql(query).project("*")
            return [dict(zip(result.columns, map(_plain, row), strict=True)) for row in result.fetchall()]
        except duckdb.Error as error:
            raise BadInput(f"{error}\nThe tables are dialogues, turns, steps, rejects, ratings and audio.") from None


def ids_where(folder: Path, condition: str, splits: Collection[str] = ()) -> set[str]:
    """The ids of the rows that meet one SQL condition on `dialogues`, in `splits` if any are given."""
    with connect(Files.listed(folder)) as database:
        try:
            rows = database.view("dialogues").set_alias("dialogues").filter(condition).select("id, split").fetchall()
        except duckdb.Error as error:
            raise BadInput(f"--where must be one SQL condition on `dialogues`: {error}") from None
    return {row_id for row_id, split in rows if not splits or split in splits}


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
