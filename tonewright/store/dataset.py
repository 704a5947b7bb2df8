"""Read a dataset's manifest, and lock its folder for writing."""

import json
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.errors import BadInput
from tonewright.files.atomic import PARTIAL_SUFFIX
from tonewright.schemas.manifest import FORMAT_VERSION, Manifest

MANIFEST, WORK, CARD = "manifest.json", ".work", "README.md"
MANIFEST_COPY = ".manifest.json.copy"
CURRENT_LINKS, UNLISTED = "versions/.current", "versions/unlisted"
_OURS = (CARD, "report.html", "data", "rejects", "prompts", "versions")
_OURS_IN_WORK = ("staged", "scripts.jsonl", "rejects.jsonl")
SHARD_NAME = re.compile(r"[a-z0-9_]+-\d+-[0-9a-f]{16}\.parquet")


class LostManifest(BadInput):
    """A dataset's manifest is missing or cannot be read."""


def read_manifest(folder: Path) -> Manifest | None:
    """The current version's manifest, or None if nothing has been published in `folder`."""
    path = folder / MANIFEST
    if not path.exists():
        if _was_published(folder):
            raise LostManifest(f"{folder} holds published rows, but has no {MANIFEST}. {_remedy(folder)}")
        return None
    try:
        return _parsed(path)
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = " ".join(str(error).split())[:160]
        raise LostManifest(f"{path} is damaged or is not a Tonewright manifest ({cause}). {_remedy(folder)}") from error


def require_manifest(folder: Path) -> Manifest:
    """The current version's manifest. Raises BadInput if `folder` is not a dataset."""
    if (manifest := read_manifest(folder)) is None:
        state = "Its first build has not finished; run it again." if has_journal(folder) else "Check the path."
        raise BadInput(f"{folder} is not a dataset: it has no {MANIFEST}. {state}")
    return manifest


def manifest_copy(folder: Path) -> Manifest | None:
    """The copy of the manifest that the last publish kept, if it can be read and its rows are still there."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        copy = _parsed(folder / MANIFEST_COPY)
        if any((folder / shard.path).exists() for shard in copy.files):
            return copy
    return None


def archived_versions(folder: Path) -> dict[int, Path]:
    """The folder of each earlier version, by its number."""
    return {int(path.name): path for path in folder.glob("versions/*") if path.name.isdecimal()}


def shard_files(folder: Path) -> list[Path]:
    """The files under `data/` and `rejects/` that are named as shards are, whether or not a manifest lists them."""
    return [
        path for name in ("data", "rejects") for path in folder.glob(f"{name}/*") if SHARD_NAME.fullmatch(path.name)
    ]


def stored_shards(folder: Path, without: Collection[Path] = ()) -> Iterator[Path]:
    """The shards in the dataset, and then those anywhere under `versions/`. A file with several links comes once."""
    homes = [path for path in sorted(folder.glob("versions/*"), reverse=True) if path.suffix != PARTIAL_SUFFIX]
    seen = set()
    for path in (path for home in (folder, *homes) if home not in without for path in sorted(shard_files(home))):
        with suppress(FileNotFoundError):
            if (identity := (path.name, path.stat().st_ino)) not in seen:
                seen.add(identity)
                yield path


def has_journal(folder: Path) -> bool:
    """Whether a build has run here. A `.work` folder alone may be somebody else's."""
    return (folder / WORK / "journal").exists()


def check_destination(folder: Path) -> None:
    """Refuse a folder in which a build would overwrite somebody's files."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file. Give a folder to build in.")
    if read_manifest(folder) is None and not has_journal(folder):
        for name in (*_OURS, *(f"{WORK}/{name}" for name in _OURS_IN_WORK)):
            if (folder / name).exists():
                raise BadInput(f"{folder} is not a dataset, and a build would overwrite its {name}. Choose another.")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Check that a build may write in the folder, and lock it. Raises BadInput if another process holds the lock."""
    check_destination(folder)
    with locked(folder):
        yield


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the dataset's lock, whatever state its manifest is in."""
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


def _parsed(path: Path) -> Manifest:
    stored = json.loads(path.read_bytes())
    if (found := stored["format_version"]) > FORMAT_VERSION:
        raise BadInput(f"{path.parent} has format version {found}. Upgrade Tonewright to open it.")
    return Manifest.model_validate(stored)


def _was_published(folder: Path) -> bool:
    """A first build that crashed before its commit leaves shards too, but none of the files that follow a commit."""
    if any((path / MANIFEST).exists() and shard_files(path) for path in archived_versions(folder).values()):
        return True
    has_card = (folder / CARD).is_file() and b" by Tonewright " in (folder / CARD).read_bytes()
    return bool(shard_files(folder)) and (has_card or (folder / MANIFEST_COPY).exists() or not has_journal(folder))


def _remedy(folder: Path) -> str:
    restore = f"tonewright versions {shlex.quote(str(folder))} restore"
    if copy := manifest_copy(folder):
        return f"`{restore} {copy.version}` puts it back from its copy, with every row."
    if earlier := archived_versions(folder):
        return (
            f"Restore it from a backup. Without one, `{restore} {max(earlier)}` goes back to that version, "
            "and keeps the shards of later rows under versions/unlisted."
        )
    if shard_files(folder):
        return (
            f"Restore it from a backup. Without one, copy {WORK} into a new folder, copy data and rejects into "
            f"{UNLISTED} there, and build there, which repeats no journalled call."
        )
    return "Restore it, or choose another folder."
