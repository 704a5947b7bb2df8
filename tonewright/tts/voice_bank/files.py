"""The reference clips that a voice bank's table or folder lists."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tonewright.audio.clip import Clip, UnreadableAudio, decode
from tonewright.audio.levels import frame_levels
from tonewright.audio.user_files import audio_below, read_audio, seconds_and_rate
from tonewright.errors import BadInput
from tonewright.files.paths import files_in, listed_path
from tonewright.files.table import read_table
from tonewright.files.text import read_text
from tonewright.schemas.labels import EMOTIONS, Age, Emotion, Gender, canonical
from tonewright.schemas.language import LanguageCode

_SILENT_DB = -60
_SPELLINGS = {"transcript": "text", "license": "licence"}
_NAMES_A_PERSON = re.compile(r"(speaker|spk|spkr|client|actor|reader|talker|person|voice)[ _-]?(id|name)?")
_COLUMNS = ("speaker", "text", "emotion", "language", "gender", "age", "licence")
_WHAT_TO_ADD = (
    "A voice bank is a CSV file with the columns audio, speaker, text, language, gender, age and licence, "
    "and a row for each recording of 5 to 10 s, or else a folder of recordings."
)


class Reference(BaseModel, frozen=True):
    """A recording to clone, and what the bank says about it."""

    name: str  # as the bank names it, but never an absolute path, since provenance is published
    place: str  # where, for errors
    path: Path
    seconds: float
    rate: int
    speaker: str
    text: str = ""
    emotion: Emotion = "neutral"
    language: LanguageCode | None = None
    gender: Gender | None = None
    age: Age | None = None
    licence: str | None = None

    @property
    def person(self) -> str:
        """macOS and some editors store an accent apart from its letter."""
        return unicodedata.normalize("NFC", self.speaker).lower()

    def read(self) -> bytes:
        with _as_bad_input(self.place, self.name):
            return read_audio(self.path)

    def load(self) -> Clip:
        with _as_bad_input(self.place, self.name):
            clip = decode(self.read())
        if frame_levels(clip).max() < _SILENT_DB:
            raise BadInput(f"{self.place}: {self.name} is silent. Replace it.")
        return clip


def read_references(path: Path) -> list[Reference]:
    if not path.exists():
        raise BadInput(f"The voice bank {path} does not exist. Add it, or correct `voices`. {_WHAT_TO_ADD}")
    tables = files_in(path, ".csv", ".jsonl") if path.is_dir() else [path]
    if len(tables) > 1:
        raise BadInput(f"{path} holds both {tables[0].name} and {tables[1].name}. Name one of them in `voices`.")
    if not tables:
        return _from_folder(path)
    return _from_table(tables[0])


def _from_table(table: Path) -> list[Reference]:
    references, unnamed = [], dict[str, Reference]()
    for row in read_table(table, "audio"):
        if "speaker" not in row.cells and (column := next(filter(_NAMES_A_PERSON.fullmatch, row.cells), None)):
            raise BadInput(
                f"{table}, line {row.line}: name the column `{column}` `speaker`. Without one, each file is a voice "
                "of its own, and one person could be on both sides of a held-out split."
            )
        references.append(clip := _reference(table.parent, f"{table}, line {row.line}", row.cells))
        if "speaker" not in row.cells and (other := unnamed.setdefault(clip.person, clip)).path != clip.path:
            raise BadInput(f"{clip.place}: {clip.name} and {other.name} would be one voice. Give each its `speaker`.")
    return references


def _from_folder(folder: Path) -> list[Reference]:
    """Read SPEAKER.wav, SPEAKER/ANY.wav or SPEAKER/EMOTION.wav, each with its words in a .txt beside it."""
    references = []
    transcripts = {path.with_suffix(""): path for path in files_in(folder, ".txt", below=True)}
    for path in audio_below(folder):
        parts = path.relative_to(folder).parts
        cells = {"audio": "/".join(parts)}
        if len(parts) > 1:
            emotion = canonical(path.stem.rstrip("0123456789-_ "))
            cells |= {"speaker": parts[0], "emotion": emotion if emotion in EMOTIONS else "neutral"}
        if words := transcripts.get(path.with_suffix("")):
            cells["text"] = read_text(words, max_mb=1)
        references.append(_reference(folder, str(folder), cells))
    if not references:
        raise BadInput(f"{folder} holds no table and no audio file. {_WHAT_TO_ADD}")
    return references


def _reference(folder: Path, place: str, cells: dict[str, str]) -> Reference:
    name, path = cells["audio"], listed_path(folder, cells["audio"])
    given = {_SPELLINGS.get(column, column): " ".join(value.split()) for column, value in cells.items()}
    fields = {"speaker": path.stem} | {column: given[column] for column in _COLUMNS if column in given}
    if tag := re.search(r"<\||\|>|<[^<>]*>|\[[^\[\]]*\]", fields.get("text", "")):
        raise BadInput(f"{place}: the transcript of {name} holds {tag[0]!r}. Write only the words that are spoken.")
    with _as_bad_input(place, name):
        if not path.is_file():
            raise BadInput(f"{place}: {path} is not a file. Paths are relative to the bank.")
        seconds, rate = seconds_and_rate(path)
    found = {
        "name": path.name if Path(name).expanduser().is_absolute() else name,
        "place": place,
        "path": path,
        "seconds": seconds,
        "rate": rate,
    }
    try:
        return Reference.model_validate(found | fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{place}: `{problem['loc'][0]}`: {problem['msg'].removeprefix('Value error, ')}") from None


@contextmanager
def _as_bad_input(place: str, name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{place}: cannot read {name}: {error.strerror}.") from None
    except UnreadableAudio as error:
        raise BadInput(f"{place}: cannot use {name}, as {error}. Replace it.") from None
