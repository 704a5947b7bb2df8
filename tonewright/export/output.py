"""What a format works with: the dialogue to write, and the folder to write it in."""

import json
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from tonewright.export.speech_tokens import SpeechTokenizer
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue

_ROWS_PER_FOLDER = 1000
_MARK = re.compile(r'<(\s*[^\s\d<>="][^<>"]{0,80})>')


@dataclass
class Item:
    """A dialogue to export, with its audio and notes on what the format altered."""

    row: Dialogue
    split: str
    number: int  # within its split
    clips: dict[str, bytes]  # FLAC, by the turn's name
    notes: set[str] = field(default_factory=set)  # keys of omissions.WHY

    @property
    def key(self) -> str:
        """A safe file name for the dialogue: its id, or else a hash of the id."""
        return self.row.id if re.fullmatch(r"\w[\w-]{0,150}", self.row.id, re.ASCII) else digest(self.row.id)[:32]

    def clip_name(self, target: str, suffix: str = "flac") -> str:
        """The file name of a turn's clip. That of every reply, earlier ones included, holds `response`."""
        earlier_replies = (f"history-{n}" for n, turn in enumerate(self.row.history, 1) if turn.role == "assistant")
        name = f"{target}-response" if target in earlier_replies else target
        return f"{self.number // _ROWS_PER_FOLDER:04d}/{self.key}-{name}.{suffix}"

    def plain(self, text: str) -> str:
        """Escape trainers' special tokens in text, so that `<audio>` becomes `‹audio›`."""
        while _MARK.search(text):
            text = _MARK.sub(r"‹\1›", text)
            self.notes.add("marks")
        return text


class Output(ExitStack):
    """The export's folder. Files are written under `staging`, and absolute paths point to `home`, where they end up."""

    def __init__(self, staging: Path, home: Path, tokenizer: SpeechTokenizer | None = None) -> None:
        super().__init__()
        self._staging, self._home, self.tokenizer = staging, home, tokenizer
        self._open: dict[str, TextIO] = {}
        self.records = Counter[str]()

    def path(self, name: str) -> Path:
        path = self._staging / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def absolute(self, name: str) -> str:
        return str(self._home / name)

    def line(self, name: str, text: str) -> None:
        if name not in self._open:
            self._open[name] = self.enter_context(self.path(name).open("w", encoding="utf-8", newline="\n"))
        self._open[name].write(text + "\n")

    def record(self, name: str, record: dict[str, Any]) -> None:
        # Some readers split lines at these too.
        text = re.sub("[\x85\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04x}", json.dumps(record, ensure_ascii=False))
        self.line(name, text)
        self.records[name] += 1

    def document(self, name: str, value: Any) -> None:
        self.path(name).write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

    def clip(self, item: Item, target: str, folder: str | None = None, flac: bytes | None = None) -> str:
        """Store a turn's FLAC, or `flac` in its place, once and unchanged, and return its name."""
        name = f"{folder or f'audio/{item.split}'}/{item.clip_name(target)}"
        if not (path := self.path(name)).exists():
            path.write_bytes(flac or item.clips[target])
        return name

    def tokens(self, flac: bytes | None) -> list[int]:
        """A clip's speech tokens. Empty if there is no clip or no tokeniser, or the clip is too long."""
        return self.tokenizer.tokens(flac) if self.tokenizer and flac else []

    def reply_tokens(self, item: Item, target: str) -> list[int]:
        """A reply's speech tokens, with a note on the dialogue if its clip is too long to have any."""
        if not (tokens := self.tokens(item.clips.get(target))) and target in item.clips:
            item.notes.add("long_reply")
        return tokens
