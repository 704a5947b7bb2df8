"""Vectors of texts and recordings: a cache of them on disk, and a search among them by cosine similarity."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.int8]  # 8 bits a number move a similarity by under 0.002, and 200,000 texts take 77 MB
_FILE = "vectors.sqlite"
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
_SAVE_EVERY = 256
_SEARCH_ERROR = 0.01  # usearch's distances are rounded, so its candidates are compared again


def cosine(one: Vector, other: Vector) -> float:
    """Computed in integers, so that it is the same in either order and on any machine."""
    a, b = one.astype(np.int64), other.astype(np.int64)
    return int(a @ b) / max(1, int(a @ a) * int(b @ b)) ** 0.5  # type: ignore[no-any-return]


class VectorCache:
    """Vectors by name, kept in a dataset's work folder. With `read_only`, new ones last until `close`.

    A cache that is damaged, full or missing only costs the time to compute its vectors again.
    """

    def __init__(self, work: Path | None = None, read_only: bool = False) -> None:
        self._path, self._read_only, self._unsaved = work and work / _FILE, read_only, 0

    def get(self, name: str) -> Vector | None:
        found = self._execute("SELECT vector FROM vectors WHERE key = ?", _key(name))
        return np.frombuffer(found[0], np.int8) if found else None

    def get_or_compute(self, name: str, compute: Callable[[], NDArray[np.float32]]) -> Vector:
        def quantised() -> bytes:
            floats = compute()
            return bytes(np.rint(floats * (127 / (np.abs(floats).max(initial=0) or 1))).astype(np.int8).tobytes())

        return np.frombuffer(self.bytes_of(name, quantised), np.int8)

    def bytes_of(self, name: str, compute: Callable[[], bytes]) -> bytes:
        """Like `get_or_compute`, for a value that is stored exactly."""
        if found := self._execute("SELECT vector FROM vectors WHERE key = ?", key := _key(name)):
            return bytes(found[0])
        self._execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", key, value := compute())
        self._unsaved += 1
        if self._unsaved % _SAVE_EVERY == 0:
            self._execute("COMMIT")
        return value

    def close(self) -> None:
        if "_db" in vars(self):
            with closing(self._db), suppress(sqlite3.Error):
                self._db.commit()

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path if self._path and not self._read_only else "")
        if self._read_only and self._path and self._path.exists():
            with closing(sqlite3.connect(f"{self._path.resolve().as_uri()}?mode=ro", uri=True)) as stored:
                stored.backup(db)
        db.execute(_TABLE)
        return db

    def _execute(self, statement: str, *values: bytes) -> Any:
        try:
            return self._db.execute(statement, values).fetchone()
        except sqlite3.Error:
            if self._path is None:
                raise
            self.close()
            if not self._read_only:
                self._path.unlink(missing_ok=True)
            self._path = None
            vars(self).pop("_db", None)
            return None


def _key(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()[:16]


class VectorIndex:
    """Finds the vectors that are similar to a given one. They are numbered from 0 as they are added.

    The exact search misses nothing, so its result depends on no order or timing. The approximate one (HNSW) is
    quicker among many vectors, and finds a subset.
    """

    def __init__(self, exact: bool = True) -> None:
        self._exact, self._bytes, self._count = exact, bytearray(), 0
        self._graph: Any = None

    def add(self, vector: Vector) -> None:
        if not self._exact:
            from usearch.index import Index

            if self._graph is None:
                self._graph = Index(ndim=len(vector), metric="cos", dtype="i8")
            self._graph.add(self._count, vector, threads=1)
        self._bytes += vector.tobytes()
        self._count += 1

    def above(self, vector: Vector, limit: float) -> list[int]:
        """The numbers of the vectors whose similarity to `vector` is over `limit`, in order."""
        from usearch.index import search

        if not self._count:
            return []
        vectors, wanted = np.frombuffer(self._bytes, np.int8).reshape(self._count, -1), 8
        while True:
            wanted = min(wanted, self._count)
            if self._exact:
                found = search(vectors, vector, wanted, "cos", exact=True, threads=1)
            else:
                found = self._graph.search(vector, wanted, threads=1)
            close = found.keys[1 - found.distances > limit - _SEARCH_ERROR].tolist()
            if len(close) < wanted or wanted == self._count:
                return [number for number in sorted(close) if cosine(vector, vectors[number]) > limit]
            wanted *= 8
