"""Read a dataset's manifest, and lock its folder for writing."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.errors import BadInput
from tonewright.schemas.manifest import FORMAT_VERSION, Manifest

MANIFEST, WORK = "manifest.json", ".work"
_OURS = ("README.md", "report.html", "data", "rejects", "prompts", "versions")


def read_manifest(folder: Path) -> Manifest | None:
    """The current version's manifest, or None if nothing has been published in `folder`."""
    path = folder / MANIFEST
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise BadInput(f"{folder} has format version {stored['format_version']}. Upgrade Tonewright to open it.")
        return Manifest.model_validate(stored)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise BadInput(
            f"{path} is damaged or is not a Tonewright manifest ({' '.join(str(error).split())[:160]}). "
            "Restore it, or choose another folder."
        ) from error


def require_manifest(folder: Path) -> Manifest:
    """The current version's manifest. Raises BadInput if `folder` is not a dataset."""
    if (manifest := read_manifest(folder)) is None:
        state = "Its first build has not finished; run it again." if (folder / WORK).exists() else "Check the path."
        raise BadInput(f"{folder} is not a dataset: it has no {MANIFEST}. {state}")
    return manifest


def check_destination(folder: Path) -> None:
    """Refuse a folder in which a build would overwrite somebody's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Give a folder to build in.")
    if read_manifest(folder) is None and not (folder / WORK).exists():
        for name in _OURS:
            if (folder / name).exists():
                raise BadInput(f"{folder} is not a dataset, and a build would overwrite its {name}. Choose another.")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Lock the dataset for writing. Raises BadInput if another process holds the lock."""
    check_destination(folder)
    try:
        (folder / WORK).mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / WORK / "lock", timeout=0)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another build is running in {folder}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise BadInput(f"Cannot write in {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
