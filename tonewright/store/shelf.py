"""A value for each slot, kept on disk, since a rebuild may have one for every published row."""

import pickle
import sqlite3
from typing import Generic, TypeVar

T = TypeVar("T")
Place = tuple[str, int]  # a split and a slot's index


class DiskDict(Generic[T]):
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE shelf (split, slot, value, PRIMARY KEY (split, slot))")

    def put(self, place: Place, value: T) -> None:
        self._db.execute("REPLACE INTO shelf VALUES (?, ?, ?)", (*place, pickle.dumps(value)))

    def get(self, place: Place) -> T | None:
        found = self._db.execute("SELECT value FROM shelf WHERE split = ? AND slot = ?", place).fetchone()
        return pickle.loads(found[0]) if found else None

    def close(self) -> None:
        self._db.close()
