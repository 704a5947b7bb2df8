"""A model's replies: a table with one row for each item that it answered."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.paths import listed_path
from tonewright.files.table import TableRow, read_table
from tonewright.files.warning import warn_once

_FILE_COLUMNS = ("audio", "user_track", "agent_track", "tracks")
_ALSO_READ = ("target", "model", "text", "heard_emotion")
_POSITION = re.compile(r"(?:(?:response|question)[-_ ]?)?(\d{1,9})(?:[.,]0+)?", re.IGNORECASE)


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


Replies = dict[str, dict[int | None, ModelReply]]  # by id, then by the number of the response or question


def read_replies(path: Path, columns: tuple[str, ...], numbered: bool) -> Replies:
    """Read a replies file that has at least one of `columns`.

    Every file that it names must exist, so that a bad path is found before any model call.
    """
    replies: Replies = {}
    wanted = {*columns, *_ALSO_READ}  # other columns, such as a trainer's prompts, would only fill memory
    rows = read_table(path, required="id")
    if any("response" in row.cells for row in rows) and not any("text" in row.cells for row in rows):
        _take_responses(path, rows, columns)
    if not any(name in row.cells for row in rows for name in columns):
        raise BadInput(f"{path} has nothing to score. This protocol reads the columns {', '.join(columns)}.")
    for row in rows:
        reply = ModelReply(path, row.line, {name: cell for name, cell in row.cells.items() if name in wanted})
        position = _position(reply) if numbered and "target" in row.cells else None
        first = replies.setdefault(row.cells["id"], {}).setdefault(position, reply)
        if first is not reply:
            remedy = "Give each response or question one row, with its number in `target`" if numbered else "Keep one"
            raise BadInput(f"{reply.place}: '{row.cells['id']}' is also answered on line {first.line}. {remedy}.")
        for name in _FILE_COLUMNS:
            if name in columns and name in row.cells:
                reply.path(name)
    return replies


def _take_responses(path: Path, rows: list[TableRow], columns: tuple[str, ...]) -> None:
    """Read ms-swift's `response` as `text`. Its results repeat the input's columns, which hold the right answers."""
    is_swift = any(row.cells.keys() & {"messages", "labels"} for row in rows)
    for row in rows:
        for name in {"grade", "answer"}.intersection(row.cells, columns):
            if is_swift:
                del row.cells[name]
            else:
                warn_once(f"{path}: `{name}` is scored, and not `response`. If it holds the right answers, remove it.")
        if "response" in row.cells:
            row.cells["text"] = row.cells.pop("response")


def _position(reply: ModelReply) -> int:
    found = _POSITION.fullmatch(reply.cells["target"])
    if not found or int(found[1]) == 0:
        raise BadInput(
            f"{reply.place}: `target` is '{reply.cells['target'][:60]}'. "
            "Count from 1, as in response-2, question-2 or just 2."
        )
    return int(found[1])
