"""Notice that a cached file was cut or changed. Damaged weights often load, and then quietly give nonsense."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tonewright.files.atomic import write_atomically


@dataclass
class Seal:
    """A stamp and the SHA-256 of each of some files in `folder`, stored at `path`."""

    path: Path
    folder: Path
    files: dict[str, tuple[str, str]]

    @classmethod
    def of(cls, path: Path, folder: Path, files: Iterable[Path]) -> Self:
        facts = {str(file.relative_to(folder)): (_stamp(file), _sha256(file)) for file in files}
        return cls(path, folder, facts)

    @classmethod
    def read(cls, path: Path, moved_to: Path | None = None) -> Self | None:
        try:
            folder, files = json.loads(path.read_bytes())
            return cls(path, moved_to or Path(folder), {name: (stamp, sha) for name, stamp, sha in files})
        except (OSError, ValueError, TypeError):
            return None

    def write(self) -> None:
        files = [[name, *facts] for name, facts in self.files.items()]
        write_atomically(self.path, json.dumps([str(self.folder), files]).encode())

    def broken(self) -> list[Path]:
        """The files that are gone or differ. Only those written to since the last look are read again."""
        broken = []
        for name, (stamp, sha256) in self.files.items():
            file = self.folder / name
            if file.is_file() and _stamp(file) == stamp:
                continue
            if file.is_file() and _sha256(file) == sha256:
                self.files[name] = (_stamp(file), sha256)
                self.write()
            else:
                broken.append(file)
        return broken

    def not_as_published(self) -> list[Path]:
        """Hugging Face's cache names a large file by its SHA-256, and a small one by its Git hash."""
        wrong = []
        for name, (_, sha256) in self.files.items():
            blob = (self.folder / name).resolve()
            if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", blob.name) and blob.name != sha256:
                wrong += [self.folder / name] if blob.name != _git_hash(blob) else []
        return wrong


def _stamp(file: Path) -> str:
    """Changes whenever the file is written or replaced, even by a copy that keeps its modification time."""
    status = file.stat()
    return f"{status.st_size} {status.st_ino} {status.st_ctime_ns}"


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _git_hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha1(b"blob %d\0" % file.stat().st_size)).hexdigest()
