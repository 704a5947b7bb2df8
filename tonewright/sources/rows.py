"""Read and validate a source's rows before anything is made."""

from dataclasses import dataclass
from functools import cached_property

from tonewright.audio.clip import UnreadableAudio
from tonewright.errors import BadInput
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Script, Turn
from tonewright.schemas.labels import LABEL_AXES
from tonewright.schemas.language import language_code
from tonewright.schemas.source import Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.cells import Cells
from tonewright.sources.corpus import Corpus, read_corpus
from tonewright.sources.turns import to_script


@dataclass(frozen=True)
class SourceRow:
    """One row that a split imports: a script, its recordings, or both."""

    source: Source
    corpus: Corpus
    cells: Cells
    language: str

    @property
    def original(self) -> Dialogue | None:
        """The row that it copies, if the source is a Tonewright dataset."""
        return Dialogue.model_validate_json(self.cells.stored) if self.cells.stored else None

    @property
    def script(self) -> Script:
        """The row as a script. It is not cached, since turns take ten times the memory of cells."""
        if self.cells.stored:
            return Script.model_validate_json(self.cells.stored)
        return to_script(self.cells.text, set(self.cells.audio), self.corpus.values, self.source.speaker_prefix)

    @property
    def recordings(self) -> dict[str, AudioCell]:
        """By turn."""
        return self.cells.audio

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
        return self.source.add_replies and not self.cells.stored and not self.script.responses

    def turns(self, recorded: bool) -> list[Turn]:
        return [turn for target, turn in self.script.turns() if (target in self.recordings) == recorded]

    def recorded_people(self) -> list[Turn]:
        """The turns that people recorded. A copied row's synthetic turns are not: its own steps name their voices."""
        original = self.original
        synthetic = {step.target for step in original.provenance if step.stage == "tts"} if original else set()
        return [turn for target, turn in self.script.turns() if target in self.recordings.keys() - synthetic]

    def contents(self) -> dict[str, str | None]:
        """Return, for each turn, the hash of its recording or else its text."""
        recordings = self.recordings
        return {at: _sha256(recordings[at]) if at in recordings else turn.text for at, turn in self.script.turns()}

    @cached_property
    def fingerprint(self) -> list[object]:
        """All that determines the imported row, apart from the file's location."""
        source, cells = self.source, self.cells
        # Stored rows hold this hash. It leaves out an empty `trust` and a guessed speaker, which theirs did not have.
        left_out = {"path", "columns", "audio_root", "split", *([] if source.trust else ["trust"])}
        settings = source.model_dump(mode="json", exclude=left_out, exclude_defaults=True)
        text = {field: cell for field, cell in cells.text.items() if field not in self.corpus.guessed & {"speaker"}}
        return [source.name, settings, cells.stored or text, [_sha256(cell) for cell in cells.audio.values()]]


def read_rows(source: Source, size: int | None, default_language: str) -> list[SourceRow]:
    """Read the source's first `size` rows, or all. Raises BadInput, with the place, for a row that is not valid."""
    corpus, found = read_corpus(source)
    rows = []
    for cells in found[:size]:
        try:
            rows.append(SourceRow(source, corpus, cells, language_code(cells.text.get("language", default_language))))
            _ = rows[-1].script
        except (BadInput, ValueError) as error:
            raise BadInput(f"{source.path}, {cells.place}: {error}") from None
    return rows


def _sha256(cell: AudioCell) -> str | None:
    try:
        return cell.sha256()
    except (OSError, UnreadableAudio):
        return None  # the import rejects it, with the cause
