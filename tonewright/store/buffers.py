"""Temporary storage on disk, so that a build's memory does not grow with the dataset."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Generic, TypeVar

from tonewright.schemas.dialogue import Dialogue, Reject

T = TypeVar("T")
Place = tuple[str, int]  # a split and a slot's index


class DiskDict(Generic[T]):
    """One value for each slot."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE items (split, slot, value, PRIMARY KEY (split, slot))")

    def put(self, place: Place, value: T) -> None:
        self._db.execute("REPLACE INTO items VALUES (?, ?, ?)", (*place, pickle.dumps(value)))

    def get(self, place: Place) -> T | None:
        found = self._db.execute("SELECT value FROM items WHERE split = ? AND slot = ?", place).fetchone()
        return pickle.loads(found[0]) if found else None

    def close(self) -> None:
        self._db.close()


class RowBuffer:
    """Finished rows, without their audio, which are read back in slot order to be written as shards."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE rows (rejected, split, slot, attempt, id, json, UNIQUE (rejected, split, slot, attempt, id))"
        )

    def add(self, row: Dialogue) -> None:
        values = (isinstance(row, Reject), row.split, row.slot, row.attempt, row.id, row.model_dump_json())
        self._db.execute("REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)", values)

    def rows(self, kind: type[Dialogue], split: str, start: int = 0, count: int = -1) -> Iterator[Dialogue]:
        query = "SELECT json FROM rows WHERE rejected = ? AND split = ? ORDER BY slot, attempt, id LIMIT ? OFFSET ?"
        found = self._db.execute(query, (kind is Reject, split, count, start))
        return (kind.model_validate_json(text) for (text,) in found)

    def close(self) -> None:
        self._db.close()
