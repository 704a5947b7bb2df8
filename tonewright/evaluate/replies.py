"""A model's replies: a table with one row for each item that it answered."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.paths import listed_path
from tonewright.files.table import stream_table
from tonewright.files.warning import warn_once

_FILE_COLUMNS = ("audio", "user_track", "agent_track", "tracks")
_ALSO_READ = ("target", "model", "text", "heard_emotion")
_POSITION = re.compile(r"(?:(?:response|question)[-_ ]?)?(\d{1,9})(?:[.,]0+)?", re.IGNORECASE)
# Ids and cells are stored as JSON, which can hold text that is not valid Unicode. Position 0 is a reply with no target.
_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE rows (line INTEGER PRIMARY KEY, id TEXT, cells TEXT);
CREATE TABLE ids (id TEXT PRIMARY KEY, split TEXT);
CREATE TABLE answers (id TEXT, position INTEGER, line INTEGER, PRIMARY KEY (id, position)) WITHOUT ROWID;
"""


class Unreadable(Exception):
    """The reply holds no answer, which is the fault of the model that is being scored."""


class Unscored(Exception):
    """The item cannot be scored, through no fault of that model."""


@dataclass(frozen=True, slots=True)
class ModelReply:
    """One row of a replies file: what the evaluated model answered to one item."""

    file: Path
    line: int
    cells: dict[str, str]

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def path(self, column: str) -> Path:
        """Return the existing file or folder that a cell names, relative to the replies file."""
        path = listed_path(self.file.parent, self.cells[column])
        with suppress(OSError):
            if path.is_dir() if column == "tracks" else path.is_file():
                return path
        kind = "folder" if column == "tracks" else "file"
        raise BadInput(f"{self.place}: `{column}` names no {kind}: {path}. Paths are relative to the replies file.")


class ReplyFile:
    """A replies file that has at least one of `columns`, indexed by id in a temporary database on disk.

    Every file that it names must exist, so that a bad path is found before any model call.
    """

    def __init__(self, path: Path, columns: tuple[str, ...], numbered: bool) -> None:
        self._path, self._columns, self._count = path, columns, 0
        self._reads_response = self._is_swift = False
        self._database = sqlite3.connect("")
        try:
            self._database.executescript(_TABLES)
            self._store_rows()
            self._index_rows(numbered)
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[ModelReply]:
        for id in self.ids():
            yield from self.to(id).values()

    def ids(self) -> Iterator[str]:
        """In the order of their first replies."""
        return (json.loads(id) for (id,) in self._database.execute("SELECT id FROM ids ORDER BY rowid"))

    def to(self, id: str) -> dict[int | None, ModelReply]:
        """The replies to one row, by the number of the response or question."""
        query = "SELECT position, line, cells FROM answers JOIN rows USING (line) WHERE answers.id = ? ORDER BY line"
        found = self._database.execute(query, (json.dumps(id),))
        return {position or None: self._reply(line, cells) for position, line, cells in found}

    def match(self, rows: Iterable[tuple[str, str]]) -> set[str]:
        """Take the id and split of every row of a dataset, and give the splits that have a reply."""
        pairs = ((split, json.dumps(id)) for id, split in rows)
        self._database.executemany("UPDATE ids SET split = ? WHERE id = ?", pairs)
        return {split for (split,) in self._database.execute("SELECT DISTINCT split FROM ids WHERE split NOT NULL")}

    def unmatched(self) -> Iterator[str]:
        """The id of each reply for which `match` found no row."""
        query = "SELECT id FROM ids JOIN answers USING (id) WHERE split IS NULL ORDER BY ids.rowid"
        return (json.loads(id) for (id,) in self._database.execute(query))

    def close(self) -> None:
        self._database.close()

    def _store_rows(self) -> None:
        wanted, filled = {*self._columns, *_ALSO_READ, "response"}, dict[str, None]()
        for row in stream_table(self._path, required="id"):
            cells = {name: cell for name, cell in row.cells.items() if name in wanted}  # not a trainer's prompts
            values = row.line, json.dumps(row.cells["id"]), json.dumps(cells)
            self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", values)
            filled |= dict.fromkeys(cells)
            self._is_swift |= bool(row.cells.keys() & {"messages", "labels"})
            self._count += 1
        self._reads_response = "response" in filled and "text" not in filled
        if self._reads_response and not self._is_swift:
            for name in {"grade", "answer"}.intersection(filled, self._columns):
                message = f"`{name}` is scored, and not `response`. If it holds the right answers, remove it."
                warn_once(f"{self._path}: {message}")
        if not self._as_scored(dict.fromkeys(filled, "")).keys() & set(self._columns):
            names = ", ".join(self._columns)
            raise BadInput(f"{self._path} has nothing to score. This protocol reads the columns {names}.")

    def _index_rows(self, numbered: bool) -> None:
        run = self._database.execute
        for line, id, cells in run("SELECT line, id, cells FROM rows ORDER BY line"):
            reply = self._reply(line, cells)
            key = id, _position(reply) if numbered and "target" in reply.cells else 0
            if not run("INSERT OR IGNORE INTO answers VALUES (?, ?, ?)", (*key, line)).rowcount:
                (first,) = run("SELECT line FROM answers WHERE id = ? AND position = ?", key).fetchone()
                one_each = "Give each response or question one row, with its number in `target`"
                remedy = one_each if numbered else "Keep one"
                raise BadInput(f"{reply.place}: '{json.loads(id)}' is also answered on line {first}. {remedy}.")
            run("INSERT OR IGNORE INTO ids (id) VALUES (?)", (id,))
            for name in _FILE_COLUMNS:
                if name in self._columns and name in reply.cells:
                    reply.path(name)

    def _reply(self, line: int, cells: str) -> ModelReply:
        return ModelReply(self._path, line, self._as_scored(json.loads(cells)))

    def _as_scored(self, cells: dict[str, str]) -> dict[str, str]:
        """Read ms-swift's `response` as `text`. Its results repeat the input's columns, with the right answers."""
        response = cells.pop("response", None)
        if self._reads_response and self._is_swift:
            cells = {name: cell for name, cell in cells.items() if name not in ("grade", "answer")}
        return cells | {"text": response} if self._reads_response and response is not None else cells


@dataclass(frozen=True)
class AllReplies:
    """The replies of several files, which can be gone through more than once."""

    files: list[ReplyFile]

    def __iter__(self) -> Iterator[ModelReply]:
        return chain.from_iterable(self.files)


def _position(reply: ModelReply) -> int:
    found = _POSITION.fullmatch(reply.cells["target"])
    if not found or int(found[1]) == 0:
        raise BadInput(
            f"{reply.place}: `target` is '{reply.cells['target'][:60]}'. "
            "Count from 1, as in response-2, question-2 or just 2."
        )
    return int(found[1])
