"""Read and validate a source's rows before anything is made."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from tonewright.audio.clip import UnreadableAudio
from tonewright.errors import BadInput
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.labels import LABEL_AXES
from tonewright.schemas.language import language_code
from tonewright.schemas.source import Source
from tonewright.sources.table import AudioCell, Cells, read_cells
from tonewright.sources.turns import to_script

_TARGETS = {"audio": "query", "reply_audio": "response-1"}


@dataclass(frozen=True)
class SourceRow:
    """One row that a split imports: a script, its recordings, or both."""

    source: Source
    cells: Cells
    language: str

    @property
    def script(self) -> Script:
        """The row as a script. It is not cached, since turns take ten times the memory of cells."""
        return to_script(self.source, self.cells.text, set(self.cells.audio))

    @property
    def recordings(self) -> dict[str, AudioCell]:
        return {_TARGETS[field]: cell for field, cell in self.cells.audio.items()}

    @property
    def labels(self) -> dict[str, str]:
        query = self.script.query
        return {axis: label for axis in LABEL_AXES if (label := getattr(query, axis))}

    @property
    def topic(self) -> str | None:
        return self.cells.text.get("topic")

    @property
    def group(self) -> str | None:
        """A hash of the row's group. Files in one folder share their groups, unless they state different origins."""
        stated = self.cells.text.get("group")
        return stated and digest(self.source.origin or self.source.path.parent.name, stated)[:16]

    @property
    def licence(self) -> str | None:
        return self.cells.text.get("licence", self.source.licence)

    @property
    def needs_replies(self) -> bool:
        return self.source.add_replies and not self.script.responses

    def turns(self, recorded: bool) -> list[Turn]:
        return [turn for target, turn in self.script.turns() if (target in self.recordings) == recorded]

    def contents(self) -> dict[str, str | None]:
        """Return, for each turn, the hash of its recording or else its text."""
        recordings = self.recordings
        return {at: _sha256(recordings[at]) if at in recordings else turn.text for at, turn in self.script.turns()}

    @cached_property
    def fingerprint(self) -> list[object]:
        """All that determines the imported row, apart from the file's location."""
        settings = self.source.model_dump(mode="json", exclude={"path", "columns"}, exclude_defaults=True)
        return [self.source.name, settings, self.cells.text, [_sha256(cell) for cell in self.cells.audio.values()]]


def read_rows(source: Source, size: int | None, default_language: str) -> list[SourceRow]:
    rows = []
    for cells in read_cells(source)[:size]:
        try:
            language = language_code(cells.text.get("language", default_language))
            to_script(source, cells.text, set(cells.audio))
        except (BadInput, ValueError) as error:
            raise BadInput(f"{source.path}, {cells.place}: {error}") from None
        rows.append(SourceRow(source, cells, language))
    return rows


def _sha256(cell: AudioCell) -> str | None:
    try:
        return hashlib.sha256(cell.read()).hexdigest()
    except (OSError, UnreadableAudio):
        return None  # the import rejects it, with the cause
