"""Finished rows wait here, on disk and without audio, to be read back in slot order."""

import sqlite3
from collections.abc import Iterator

from tonewright.schemas.dialogue import Dialogue, Reject


class RowBuffer:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE rows (rejected, split, slot, attempt, id, json, UNIQUE (rejected, split, slot, attempt, id))"
        )

    def add(self, row: Dialogue) -> None:
        values = (isinstance(row, Reject), row.split, row.slot, row.attempt, row.id, row.model_dump_json())
        self._db.execute("REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)", values)

    def rows(self, kind: type[Dialogue], split: str) -> Iterator[Dialogue]:
        query = "SELECT json FROM rows WHERE rejected = ? AND split = ? ORDER BY slot, attempt, id"
        return (kind.model_validate_json(text) for (text,) in self._db.execute(query, (kind is Reject, split)))

    def close(self) -> None:
        self._db.close()
