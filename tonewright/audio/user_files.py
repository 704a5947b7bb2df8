"""Audio files that a user names: finding them, and reading them within the limits."""

import mmap
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tonewright.audio.clip import Clip, UnreadableAudio, to_clip
from tonewright.audio.decoder import Segment, length_and_rate, segment_blocks
from tonewright.files.paths import files_in

_MAX_MB = 512
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm"),
    *(".wma", ".amr", ".aif", ".aiff", ".au", ".caf", ".sph"),
)


def audio_below(folder: Path) -> list[Path]:
    """List the audio files in a folder and its subfolders."""
    return files_in(folder, *AUDIO_SUFFIXES, below=True)


def read_audio(path: Path) -> bytes:
    """Return a file's bytes. Raises OSError or UnreadableAudio."""
    _check_size(path)
    return path.read_bytes()


def read_segment(path: Path, segment: Segment) -> Clip:
    """Decode one segment of a file of any length. Raises OSError or UnreadableAudio."""
    with _mapped(path) as (file, data):
        return to_clip(segment_blocks(file, data, segment))


def seconds_and_rate(path: Path) -> tuple[float, int]:
    """Return a file's duration and sample rate. Raises OSError or UnreadableAudio."""
    _check_size(path)
    with _mapped(path) as (file, data):
        return length_and_rate(file, data)


@contextmanager
def _mapped(path: Path) -> Iterator[tuple[IO[bytes], mmap.mmap]]:
    if not _size(path):
        raise UnreadableAudio("it is empty")
    # Opened again by its descriptor, or FFmpeg would take the format from the name's suffix.
    with (
        path.open("rb") as named,
        open(named.fileno(), "rb", closefd=False) as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        yield file, data


def _check_size(path: Path) -> None:
    if _size(path) > _MAX_MB * 2**20:
        raise UnreadableAudio(f"it is larger than {_MAX_MB} MB")


def _size(path: Path) -> int:
    try:
        found = path.stat()
    except ValueError:
        raise UnreadableAudio("its name holds a character that no file's can") from None
    if not stat.S_ISREG(found.st_mode):
        raise UnreadableAudio("it is not a file")
    return found.st_size
