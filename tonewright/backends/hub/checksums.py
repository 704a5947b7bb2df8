"""Find model files that were cut or changed. Damaged weights often load, and then give nonsense."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from tonewright.errors import BackendDown
from tonewright.files.atomic import write_atomically


def matches_git_id(file: Path, git_id: str) -> bool:
    """Whether `file` is what a repository lists under `git_id`: the content itself, or its Git LFS pointer."""
    size = file.stat().st_size
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{_hash(file)}\nsize {size}\n"
    as_pointer = hashlib.sha1(f"blob {len(pointer)}\0{pointer}".encode()).hexdigest()
    return git_id == as_pointer or git_id == _hash(file, "sha1", f"blob {size}\0")


def write_record(record: Path, folder: Path, files: Iterable[Path]) -> None:
    """Store the name, size and SHA-256 of files that have no published checksum, such as a conversion's."""
    entries = [(str(file.relative_to(folder)), file.stat().st_size, _hash(file)) for file in files]
    write_atomically(record, json.dumps([str(folder), entries]).encode())


def verified_folder(record: Path, folder: Path | None = None) -> Path | None:
    """Check the folder that `record` describes, and return it. None means that it or the record is missing."""
    try:
        recorded_folder, entries = json.loads(record.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not (folder := folder or Path(recorded_folder)).exists():
        return None
    for name, _, sha256 in entries:
        if not (folder / name).is_file() or _hash(folder / name) != sha256:
            raise BackendDown(f"{folder / name} is damaged or missing. Delete {folder}, and the next run restores it.")
    return folder


def _hash(file: Path, algorithm: str = "sha256", prefix: str = "") -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.new(algorithm, prefix.encode())).hexdigest()
