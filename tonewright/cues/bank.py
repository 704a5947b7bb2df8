"""Read the user's sound banks: a folder with one subfolder a class, or a table of clips."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tonewright.audio.clip import MAX_SECONDS, Clip, UnreadableAudio, decode
from tonewright.audio.user_files import audio_below, read_audio, seconds_and_rate
from tonewright.errors import BadInput
from tonewright.files.paths import listed_path
from tonewright.files.table import read_table
from tonewright.schemas.cues import Bank, Cues
from tonewright.schemas.labels import NO_SOUND, canonical, sound_label

_REMEDY = "Replace it, or take it out of the bank."


@dataclass(frozen=True)
class Sound:
    """One clip of a sound bank, such as a cough or rain, with its label and licence."""

    name: str  # for provenance, so never an absolute path
    label: str
    path: Path
    sha256: str
    licence: str | None
    gender: str | None
    origin: str  # sounds that share it stay on one side of a split

    def load(self) -> Clip:
        with _naming_in_errors(self.path):
            data = read_audio(self.path)
            if hashlib.sha256(data).hexdigest() != self.sha256:
                raise BadInput(f"{self.path} changed after its bank was read. Run the build again.")
            return decode(data)


def read_sounds(cues: Cues) -> list[Sound]:
    """Every clip of every bank, in an order that does not depend on the file system. Nothing is decoded."""
    sounds = [sound for bank in cues.sounds for sound in (_folder if bank.path.is_dir() else _table)(bank)]
    return sorted(_copies_joined(sounds), key=lambda sound: (sound.label, sound.name, sound.sha256))


def _folder(bank: Bank) -> list[Sound]:
    sounds = [
        _sound(bank.path, path, folder.name, bank.licence)
        for folder in sorted(bank.path.iterdir())
        if folder.is_dir() and not folder.name.startswith((".", "__MACOSX"))
        for path in audio_below(folder)
    ]
    if not sounds:
        raise BadInput(
            f"The sound bank {bank.path} has no audio files in subfolders. "
            "Give it one subfolder a class, such as cough/1.wav."
        )
    return sounds


def _table(bank: Bank) -> Iterator[Sound]:
    for row in read_table(bank.path, "audio"):
        cells, place = row.cells, f"{bank.path}, line {row.line}"
        if not (label := cells.get("sound") or cells.get("label")):
            raise BadInput(f"{place}: `sound` is missing or blank. It names the class, such as cough.")
        gender = canonical(cells["gender"]) if "gender" in cells else None
        if gender not in ("female", "male", None):
            raise BadInput(f"{place}: unknown gender '{cells['gender']}'. Write female or male, or leave it blank.")
        licence = cells.get("licence") or cells.get("license") or bank.licence
        try:
            sound = _sound(bank.path.parent, listed_path(bank.path.parent, cells["audio"]), label, licence)
        except BadInput as error:
            raise BadInput(f"{place}: {error}") from error
        stated = (f"{column}:{cells[column].lower()}" for column in ("speaker", "source") if column in cells)
        yield replace(sound, gender=gender, origin=next(stated, sound.origin))


def _sound(root: Path, path: Path, spelling: str, licence: str | None) -> Sound:
    path, label = Path(os.path.normpath(path)), sound_label(spelling)
    if label in ("", NO_SOUND):
        raise BadInput(f"The class of {path} is '{spelling}', which means no sound. Rename the class.")
    with _naming_in_errors(path):
        seconds, _ = seconds_and_rate(path)
        sha256 = hashlib.sha256(read_audio(path)).hexdigest()
    if not 0 < seconds <= MAX_SECONDS:
        raise BadInput(f"The sound {path} is {'empty' if seconds == 0 else f'over {MAX_SECONDS} s long'}. {_REMEDY}")
    within = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return Sound(f"{root.name or 'sounds'}/{within}", label, path, sha256, licence, None, f"sha256:{sha256}")


@contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"Cannot read the sound {path}: {error.strerror}.") from error
    except UnreadableAudio as error:
        raise BadInput(f"Cannot use the sound {path}: {error}. {_REMEDY}") from error


def _copies_joined(sounds: list[Sound]) -> list[Sound]:
    """Give one origin to speakers or sources that list the same file."""
    joined: dict[str, str] = {}

    def root(origin: str) -> str:
        while origin in joined:
            origin = joined[origin]
        return origin

    first: dict[str, str] = {}
    for sound in sounds:
        # A stated origin sorts after a hash, and so is the one that is kept.
        dropped, kept = sorted((root(sound.origin), root(first.setdefault(sound.sha256, sound.origin))))
        if dropped != kept:
            joined[dropped] = kept
    return [replace(sound, origin=root(sound.origin)) for sound in sounds]
