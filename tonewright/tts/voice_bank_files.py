"""The reference clips that a voice bank's table or folder lists."""

import re
from pathlib import Path

import soundfile
from pydantic import BaseModel, ValidationError

from tonewright.audio.clip import Clip, UnreadableAudio, decode
from tonewright.audio.levels import frame_levels
from tonewright.errors import BadInput
from tonewright.files.table import read_table
from tonewright.files.text import read_text
from tonewright.schemas.labels import EMOTIONS, Age, Emotion, Gender, canonical

_AUDIO = (".wav", ".flac", ".ogg", ".mp3")
_SILENT_DB = -60
_SPELLINGS = {"transcript": "text", "license": "licence"}
_LANGUAGES = {"eng": "en", "cmn": "zh", "zho": "zh", "chi": "zh", "cn": "zh"}
_NAMES_A_PERSON = re.compile(r"(speaker|spk|spkr|client|actor|reader|talker|person|voice)[ _-]?(id|name)?")
_COLUMNS = ("speaker", "text", "emotion", "language", "gender", "age", "licence")
_WHAT_TO_ADD = (
    "A voice bank is a CSV file with the columns audio, speaker, text, language, gender, age and licence, "
    "and a row for each recording of 5 to 10 s, or else a folder of recordings."
)


class Reference(BaseModel, frozen=True):
    name: str  # as the bank names it
    place: str  # where, for errors
    path: Path
    seconds: float
    rate: int
    speaker: str
    text: str = ""
    emotion: Emotion = "neutral"
    language: str | None = None
    gender: Gender | None = None
    age: Age | None = None
    licence: str | None = None

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise BadInput(f"{self.place}: cannot read {self.path}: {error.strerror}.") from None

    def load(self) -> Clip:
        try:
            clip = decode(self.read())
        except UnreadableAudio as error:
            raise BadInput(f"{self.place}: cannot use {self.name}, as {error}. Replace it.") from None
        if frame_levels(clip).max() < _SILENT_DB:
            raise BadInput(f"{self.place}: {self.name} is silent. Replace it.")
        return clip


def read_references(path: Path) -> list[Reference]:
    if not path.exists():
        raise BadInput(f"The voice bank {path} does not exist. Add it, or correct `voices`. {_WHAT_TO_ADD}")
    tables = sorted([*path.glob("[!.]*.csv"), *path.glob("[!.]*.jsonl")]) if path.is_dir() else [path]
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
        if "speaker" not in row.cells and (other := unnamed.setdefault(clip.speaker.lower(), clip)).path != clip.path:
            raise BadInput(f"{clip.place}: {clip.name} and {other.name} would be one voice. Give each its `speaker`.")
    return references


def _from_folder(folder: Path) -> list[Reference]:
    """SPEAKER.wav, or SPEAKER/ANY.wav, or SPEAKER/EMOTION.wav; each with its words in a .txt beside it."""
    references = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.suffix.lower() not in _AUDIO or any(part.startswith(".") for part in parts):
            continue
        cells = {"audio": "/".join(parts)}
        if len(parts) > 1:
            emotion = canonical(path.stem.rstrip("0123456789-_ "))
            cells |= {"speaker": parts[0], "emotion": emotion if emotion in EMOTIONS else "neutral"}
        if (words := path.with_suffix(".txt")).exists():
            cells["text"] = read_text(words, max_mb=1)
        references.append(_reference(folder, str(folder), cells))
    if not references:
        raise BadInput(f"{folder} holds no table and no WAV, FLAC, Ogg or MP3 file. {_WHAT_TO_ADD}")
    return references


def _reference(folder: Path, place: str, cells: dict[str, str]) -> Reference:
    name, path = cells["audio"], folder / cells["audio"].replace("\\", "/")
    given = {_SPELLINGS.get(column, column): " ".join(value.split()) for column, value in cells.items()}
    fields = {"speaker": path.stem} | {column: given[column] for column in _COLUMNS if column in given}
    if "language" in fields:
        code = re.split("[-_]", fields["language"].lower())[0]
        fields["language"] = _LANGUAGES.get(code, code)
        if not re.fullmatch("[a-z]{2,3}", fields["language"]):
            raise BadInput(f"{place}: `language` is '{given['language']}'. Write a code such as en or zh.")
    if tag := re.search(r"<\||\|>|<[^<>]*>|\[[^\[\]]*\]", fields.get("text", "")):
        raise BadInput(f"{place}: the transcript of {name} holds {tag[0]!r}. Write only the words that are spoken.")
    try:
        if not path.is_file():
            raise BadInput(f"{place}: {path} is not a file. Paths are relative to the bank.")
        header = soundfile.info(path)
    except (soundfile.SoundFileError, OSError, TypeError):
        raise BadInput(f"{place}: {name} cannot be read as WAV, FLAC, Ogg or MP3 audio. Convert it.") from None
    found = {"name": name, "place": place, "path": path, "seconds": header.duration, "rate": header.samplerate}
    try:
        return Reference.model_validate(found | fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{place}: `{problem['loc'][0]}`: {problem['msg'].removeprefix('Value error, ')}") from None
