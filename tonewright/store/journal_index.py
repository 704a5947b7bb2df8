"""Where each entry of the journal lies. The index is only a cache: it catches up from the files, or is made anew."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tonewright.files.atomic import PARTIAL_SUFFIX, sync
from tonewright.store import journal_files
from tonewright.store.journal_files import COMPRESSED, PLAIN, Block

INDEX = "journal-index.sqlite"
_LAYOUT = 2
_TABLES = f"""
PRAGMA user_version = {_LAYOUT};
CREATE TABLE entries (key INTEGER PRIMARY KEY, stage TEXT, file INTEGER, start INTEGER);
CREATE TABLE files (file INTEGER PRIMARY KEY, name TEXT UNIQUE, indexed INTEGER, compressed_size INTEGER);
CREATE TABLE blocks (file INTEGER, start INTEGER, offset INTEGER, size INTEGER, PRIMARY KEY (file, start)) WITHOUT ROWID
"""
_PLACES = """
SELECT name, entries.start, blocks.start, offset, size FROM entries JOIN files USING (file)
LEFT JOIN blocks ON blocks.file = entries.file AND blocks.start = (
    SELECT max(start) FROM blocks WHERE file = entries.file AND start <= entries.start)
"""


class NewEntry(NamedTuple):
    """An entry to index, with its offset in the plain file."""

    key: str
    stage: str
    start: int


class Place(NamedTuple):
    """A line's plain file and its offset there, and its block if that file is now compressed."""

    name: str
    start: int
    block: Block | None


class JournalIndex:
    """A temporary database that starts as a copy of the saved one, so that any number of processes can open it.

    It is not thread-safe. Keys are held as 64-bit hashes, so a reader checks the key of the line that it finds.
    """

    def __init__(self, work: Path) -> None:
        self._folder, self._saved = work / "journal", work / INDEX
        self._db = self._copy_of_saved() or _temporary(_TABLES)
        self._changes_saved = self._db.total_changes

    def find(self, key: str) -> Place | None:
        return next(_places(self._db.execute(f"{_PLACES} WHERE key = ?", (_hashed(key),))), None)

    def has_any(self, stage: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM entries WHERE stage = ? LIMIT 1", (stage,)).fetchall())

    def of_stage(self, stage: str) -> Iterator[Place]:
        return _places(self._db.execute(f"{_PLACES} WHERE stage = ? ORDER BY 1, 2", (stage,)))

    def add(self, name: str, entries: Iterable[NewEntry], indexed: int) -> None:
        """Add entries of one file, which is then indexed up to the offset `indexed`."""
        with self._db:
            file = self._number(name)
            rows = [(_hashed(key), stage, file, start) for key, stage, start in entries]
            self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            self._db.execute("UPDATE files SET indexed = ? WHERE file = ?", (indexed, file))

    def set_blocks(self, name: str, blocks: list[Block], size: int | None) -> None:
        """Note how a file is compressed, and to what size. None stands for a plain file."""
        with self._db:
            file = self._number(name)
            self._db.execute("DELETE FROM blocks WHERE file = ?", (file,))
            self._db.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?)", [(file, *block) for block in blocks])
            self._db.execute("UPDATE files SET compressed_size = ? WHERE file = ?", (size, file))

    def catch_up(self) -> None:
        """Index what was added to the files since they were last read."""
        known = {name: rest for name, *rest in self._db.execute("SELECT name, indexed, compressed_size FROM files")}
        names = {path.name.removesuffix(COMPRESSED) for path in self._folder.iterdir()}
        for name in sorted(name for name in names if name.endswith(PLAIN)):
            indexed, compressed_size = known.get(name, (0, None))
            with suppress(FileNotFoundError):  # a build may compress a file while `plan` reads it
                if (self._folder / name).exists():
                    self._read_plain(name, indexed, was_compressed=compressed_size is not None)
                elif journal_files.compressed_path(self._folder / name).stat().st_size != compressed_size:
                    self._read_compressed(name, indexed)

    def save(self) -> None:
        """Store a copy for the next process. If that fails, the next one only has more to catch up on."""
        if self._db.total_changes == self._changes_saved:
            return
        partial = self._saved.with_name(INDEX + PARTIAL_SUFFIX)
        with suppress(OSError, sqlite3.Error):
            for path in self._saved.parent.glob(f"{INDEX}?*"):  # also the log that Tonewright 0.1.0 kept beside it
                path.unlink()
            try:
                self._db.execute("VACUUM INTO ?", (str(partial.absolute()),))
                sync(partial)
                partial.replace(self._saved)
            finally:
                partial.unlink(missing_ok=True)
            self._changes_saved = self._db.total_changes

    def close(self) -> None:
        self._db.close()

    def _copy_of_saved(self) -> sqlite3.Connection | None:
        db, uri = _temporary(""), f"{self._saved.resolve().as_uri()}?immutable=1&mode=ro"
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as saved:
            if saved.execute("PRAGMA user_version").fetchone() == (_LAYOUT,):
                saved.backup(db)
                if db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                    return db
        db.close()
        return None

    def _read_plain(self, name: str, indexed: int, was_compressed: bool) -> None:
        if was_compressed:
            self.set_blocks(name, [], None)
        if not journal_files.ends_a_line(self._folder / name, indexed):  # it was cut or edited, so its lines moved
            self._forget(name)
            indexed = 0
        self._add_lines(name, journal_files.plain_lines(self._folder / name, indexed), indexed)

    def _read_compressed(self, name: str, indexed: int) -> None:
        path = journal_files.compressed_path(self._folder / name)
        found = [(block, len(lines)) for block, lines in journal_files.read_blocks(path)]
        if sum(length for _, length in found) != indexed:
            self._forget(name)
            blocks = journal_files.read_blocks(path)
            self._add_lines(name, (line + b"\n" for _, lines in blocks for line in lines.split(b"\n")[:-1]), 0)
        self.set_blocks(name, [block for block, _ in found], path.stat().st_size)

    def _add_lines(self, name: str, lines: Iterator[bytes], position: int) -> None:
        while batch := list(islice(lines, 10_000)):
            found = []
            for line in batch:
                if entry := journal_files.parse_line(line):
                    found.append(NewEntry(entry["key"], entry["stage"], position))
                position += len(line)
            self.add(name, found, position)

    def _forget(self, name: str) -> None:
        self._db.execute("DELETE FROM entries WHERE file = ?", (self._number(name),))
        self.add(name, [], 0)

    def _number(self, name: str) -> int:
        found = self._db.execute("SELECT file FROM files WHERE name = ?", (name,)).fetchone()
        new = "INSERT INTO files (name, indexed) VALUES (?, 0)"
        return int(found[0] if found else self._db.execute(new, (name,)).lastrowid or 0)


def _temporary(script: str) -> sqlite3.Connection:
    db = sqlite3.connect("", check_same_thread=False)
    db.executescript(script)
    return db


def _hashed(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def _places(rows: sqlite3.Cursor) -> Iterator[Place]:
    return (Place(name, start, None if block[0] is None else Block(*block)) for name, start, *block in rows)
