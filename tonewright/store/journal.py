"""The journal: the result of every model call, stored under a hash of its inputs so that it is paid for once.

Each writer appends checksummed lines to a file of its own. The index over those files is only
a cache: it catches up from them on opening, and is rebuilt if damaged. A cluster's workers share
the files, and each keeps an index of its own.
"""

import json
import os
import sqlite3
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tonewright.files.atomic import sync

_TABLES = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, stage TEXT, file TEXT, start INTEGER);
CREATE TABLE IF NOT EXISTS files (file TEXT PRIMARY KEY, indexed INTEGER);
"""


class Journal:
    """An append-only key-value store under `.work/journal`, safe to use from several threads.

    With `own_index`, the index is a temporary file, for a worker that shares the journal with other processes.
    """

    def __init__(self, work: Path, own_index: bool = False) -> None:
        self._folder = work / "journal"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._index_path = None if own_index else work / "journal-index.sqlite"
        self._lock = threading.Lock()
        self._own_name = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.v1.jsonl"
        self._own: int | None = None
        self._is_closed = False
        self._unindexed: list[tuple[str, str, int]] = []
        self._open_index()

    def get(self, key: str) -> dict[str, Any] | None:
        """The value last stored under `key`, or None if there is none or its line is damaged."""
        with self._lock:
            place = self._index.execute("SELECT file, start FROM entries WHERE key = ?", (key,)).fetchone()
        entry = self._read(*place) if place else None
        return entry["value"] if entry and entry["key"] == key else None

    def put(self, stage: str, key: str, value: dict[str, Any], durable: bool = True) -> None:
        """Append an entry. A durable one is on the disk when this returns; any other survives all but a power cut."""
        body = json.dumps({"key": key, "stage": stage, "value": value}, separators=(",", ":")).encode()
        line = b"%08x %s\n" % (zlib.crc32(body), body)
        with self._lock:
            if self._is_closed:
                raise ValueError("the journal is closed")
            if self._own is None:
                self._own = os.open(self._folder / self._own_name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
                sync(self._folder)
            start = os.lseek(self._own, 0, os.SEEK_END)
            try:
                written = 0
                while written < len(line):
                    written += os.write(self._own, line[written:])
            except OSError:
                os.ftruncate(self._own, start)  # or a full disk's half line would spoil the next one
                raise
            self._unindexed.append((key, stage, start))  # kept if the index fails, or the next put would skip it
            self._note(self._own_name, self._unindexed, start + len(line))
            self._unindexed.clear()
        if durable:
            self.flush()

    def has_any(self, stage: str) -> bool:
        with self._lock:
            return bool(self._index.execute("SELECT 1 FROM entries WHERE stage = ? LIMIT 1", (stage,)).fetchall())

    def values(self, stage: str) -> Iterator[dict[str, Any]]:
        """Every entry of a stage, oldest first."""
        with self._lock:
            cursor = self._index.execute("SELECT file, start FROM entries WHERE stage = ? ORDER BY 1, 2", (stage,))
        while True:
            with self._lock:
                places = cursor.fetchmany(1000)
            if not places:
                return
            yield from (entry["value"] for place in places if (entry := self._read(*place)))

    def flush(self) -> None:
        """Make every entry durable, and so visible from other machines."""
        if (descriptor := self._own) is not None:
            os.fsync(descriptor)

    def catch_up(self) -> None:
        """Index the entries that other processes have added."""
        with self._lock:
            self._catch_up()

    def close(self) -> None:
        """Refuse further entries. The system gives a closed descriptor's number to the next file that is opened."""
        with self._lock:
            descriptor, self._own, self._is_closed = self._own, None, True
            self._index.close()
            if descriptor is not None:
                os.close(descriptor)

    def _open_index(self, fresh: bool = False) -> None:
        self._index = sqlite3.connect(self._index_path or "", check_same_thread=False)
        try:
            self._index.executescript(_TABLES)
            if self._index.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("the index is damaged")
            self._catch_up()
        except sqlite3.DatabaseError:
            self._index.close()
            if fresh or self._index_path is None:
                raise
            for path in self._index_path.parent.glob(f"{self._index_path.name}*"):
                path.unlink()
            self._open_index(fresh=True)

    def _catch_up(self) -> None:
        indexed = dict(self._index.execute("SELECT file, indexed FROM files"))
        for path in sorted(self._folder.glob("*.v1.jsonl")):
            position, found = indexed.get(path.name, 0), []
            with path.open("rb") as file:
                if file.seek(0, os.SEEK_END) < position:  # it was cut or edited, so its lines may have moved
                    position = 0
                    self._index.execute("DELETE FROM entries WHERE file = ?", (path.name,))
                file.seek(position)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    if entry := _parse(line):
                        found.append((entry["key"], entry["stage"], position))
                    position += len(line)
                    if len(found) >= 10_000:
                        self._note(path.name, found, position)
                        found = []
            if position != indexed.get(path.name):
                self._note(path.name, found, position)

    def _note(self, file: str, entries: list[tuple[str, str, int]], indexed: int) -> None:
        with self._index:
            rows = [(key, stage, file, start) for key, stage, start in entries]
            self._index.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            self._index.execute("REPLACE INTO files VALUES (?, ?)", (file, indexed))

    def _read(self, name: str, start: int) -> dict[str, Any] | None:
        try:
            with (self._folder / name).open("rb") as file:
                file.seek(start)
                return _parse(file.readline())
        except FileNotFoundError:
            return None


def _parse(line: bytes) -> dict[str, Any] | None:
    """None for a torn or damaged line, whose work is then simply done again."""
    body = line[9:-1]
    if not body or line[:8] != b"%08x" % zlib.crc32(body):
        return None
    entry: dict[str, Any] = json.loads(body)
    return entry
