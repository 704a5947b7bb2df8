"""The journal: the result of every model call, stored under a hash of its inputs so that it is paid for once.

Each writer appends checksummed lines to a file of its own, and reads the files of all the others.
"""

import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from tonewright.files.atomic import remove_partial_files, sync
from tonewright.store import journal_files
from tonewright.store.journal_files import PLAIN, compressed_path, parse_line
from tonewright.store.journal_index import JournalIndex, NewEntry, Place

_INDEXED_AT_ONCE = 256  # a transaction for each entry would cost more than writing it


class Journal:
    """An append-only key-value store under `.work/journal`, safe to use from several threads.

    With `own_index`, the index is not saved. That is for a worker, which shares the journal with other processes.
    """

    def __init__(self, work: Path, own_index: bool = False) -> None:
        self._folder = work / "journal"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._saves_index = not own_index
        self._lock = threading.Lock()
        self._own: int | None = None
        self._own_name, self._own_size = "", 0
        self._is_closed = False
        self._unindexed: dict[str, NewEntry] = {}  # the latest entries of our own file, by key
        self._read_block = lru_cache(32)(journal_files.read_block)
        journal_files.resolve_stale_copies(self._folder)
        self._index = JournalIndex(work)
        self._index.catch_up()
        if self._saves_index:
            self._index.save()  # so that no worker has to catch up on the same files

    def get(self, key: str) -> dict[str, Any] | None:
        """The value last stored under `key`, or None if there is none or its line is damaged."""
        with self._lock:
            recent = self._unindexed.get(key)
            place = Place(self._own_name, recent.start, None) if recent else self._index.find(key)
        entry = self._read(place) if place else None
        return entry["value"] if entry and entry["key"] == key else None

    def put(self, stage: str, key: str, value: dict[str, Any], durable: bool = True) -> None:
        """Append an entry. A durable one is on the disk when this returns; any other survives all but a power cut."""
        line = journal_files.to_line({"key": key, "stage": stage, "value": value})
        with self._lock:
            if self._is_closed:
                raise ValueError("the journal is closed")
            if self._own is None:
                self._own_name = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}{PLAIN}"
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
            self._unindexed[key], self._own_size = NewEntry(key, stage, start), start + len(line)
            if len(self._unindexed) >= _INDEXED_AT_ONCE:
                self._index_own()
        if durable:
            self.flush()

    def has_any(self, stage: str) -> bool:
        with self._lock:
            self._index_own()
            return self._index.has_any(stage)

    def values(self, stage: str) -> Iterator[dict[str, Any]]:
        """Every entry of a stage, oldest first."""
        with self._lock:
            self._index_own()
            places = self._index.of_stage(stage)
        while True:
            with self._lock:
                batch = list(islice(places, 1000))
            if not batch:
                return
            yield from (entry["value"] for place in batch if (entry := self._read(place)))

    def flush(self) -> None:
        """Make every entry durable, and so visible from other machines."""
        if (descriptor := self._own) is not None:
            os.fsync(descriptor)

    def catch_up(self) -> None:
        """Index the entries that other processes have added."""
        with self._lock:
            self._index_own()
            self._index.catch_up()

    def compress(self) -> None:
        """Replace each plain file by a compressed one. Call it only when no other thread or process has work left."""
        with self._lock:
            self._index_own()
            self._close_own()
            self._index.catch_up()
            for path in sorted(self._folder.glob(f"*{PLAIN}")):
                blocks = journal_files.compress(path)
                self._index.set_blocks(path.name, blocks, compressed_path(path).stat().st_size)
                path.unlink()
            remove_partial_files(self._folder)

    def close(self) -> None:
        """Refuse further entries. The system gives a closed descriptor's number to the next file that is opened."""
        with self._lock:
            if self._saves_index and not self._is_closed:
                with suppress(sqlite3.Error):  # the next process then reads them from the file
                    self._index_own()
                self._index.save()
            self._is_closed = True
            self._index.close()
            self._close_own()

    def _index_own(self) -> None:
        if self._unindexed:
            self._index.add(self._own_name, self._unindexed.values(), self._own_size)
            self._unindexed.clear()

    def _close_own(self) -> None:
        descriptor, self._own = self._own, None
        if descriptor is not None:
            os.close(descriptor)

    def _read(self, place: Place) -> dict[str, Any] | None:
        path = self._folder / place.name
        try:
            if place.block:
                lines, start = self._read_block(compressed_path(path), place.block), place.start - place.block.start
                return parse_line(lines[start : lines.find(b"\n", start) + 1])
            with path.open("rb") as file:
                file.seek(place.start)
                return parse_line(file.readline())
        except FileNotFoundError:
            return None
