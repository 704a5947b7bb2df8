"""Audio files that a user names: finding them, and reading them within the limits."""

import stat
from pathlib import Path

import soundfile

from tonewright.audio.clip import UnreadableAudio, not_audio
from tonewright.files.paths import files_in
from tonewright.files.warning import warn_once

_MAX_MB = 512
_READABLE = (".wav", ".flac", ".ogg", ".opus", ".mp3")
_OTHER = (".m4a", ".aac", ".wma", ".webm", ".amr", ".aif", ".aiff")


def audio_below(folder: Path) -> list[Path]:
    """List the readable audio files in a folder and its subfolders, and warn of other formats."""
    found = files_in(folder, *_READABLE, *_OTHER, below=True)
    if others := [path for path in found if path.suffix.lower() in _OTHER]:
        warn_once(f"Passing over {len(others)} file(s) such as {others[0]}. Convert them to WAV, FLAC, Ogg or MP3.")
    return [path for path in found if path.suffix.lower() in _READABLE]


def read_audio(path: Path) -> bytes:
    """Return a file's bytes. Raises OSError or UnreadableAudio."""
    _check_size(path)
    return path.read_bytes()


def seconds_and_rate(path: Path) -> tuple[float, int]:
    """Return a file's duration and sample rate from its header. Raises OSError or UnreadableAudio."""
    _check_size(path)
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as header:
            return header.frames / header.samplerate, header.samplerate
    except (soundfile.SoundFileError, TypeError) as error:  # the latter for a name that ends in .raw
        raise not_audio(error) from error


def _check_size(path: Path) -> None:
    try:
        found = path.stat()
    except ValueError:
        raise UnreadableAudio("its name holds a character that no file's can") from None
    if not stat.S_ISREG(found.st_mode):
        raise UnreadableAudio("it is not a file")
    if found.st_size > _MAX_MB * 2**20:
        raise UnreadableAudio(f"it is larger than {_MAX_MB} MB")
