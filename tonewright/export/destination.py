"""Write an export's folder atomically, without overwriting any file."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.errors import BadInput, StoppedShort
from tonewright.files.atomic import write_atomically
from tonewright.schemas.base import digest

SUMMARY = "export.json"
_MOVES = "moves.json"  # what is being moved into an existing folder, so that a move cut short can be undone


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield a hidden folder whose files move to `out` on success. What a killed export left is cleared first."""
    name = f".tonewright-{digest(out.name)[:8]}.partial"
    try:
        # An existing folder may be a mount point or someone's working directory, so it is filled, not replaced.
        existed = out.exists()
        work = (out if existed else out.parent) / name
        if not (work / _MOVES).exists():
            _check_empty(out, but=name)
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work / "lock", timeout=0)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another export is being written to {out}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise BadInput(f"Cannot write in {out}: {error.strerror}. Choose another folder.") from error
    try:
        _undo_moves(work, out)
        _check_empty(out, but=name)
        files = work / "files"
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir()
        yield files
        _check_empty(out, but=name)
        if existed:
            entries = sorted(files.iterdir(), key=lambda entry: entry.name == SUMMARY)
            write_atomically(work / _MOVES, json.dumps({entry.name: _signature(entry) for entry in entries}).encode())
            for entry in entries:
                entry.rename(out / entry.name)
            (work / _MOVES).unlink()
        else:
            files.rename(out)
    except OSError as error:
        raise StoppedShort(f"Cannot write the export in {out}: {error.strerror}. Nothing was left there.") from error
    finally:
        with suppress(OSError):
            _undo_moves(work, out)
        shutil.rmtree(work, ignore_errors=True)
        lock.release()


def _undo_moves(work: Path, out: Path) -> None:
    """Take back what an unfinished export moved into `out`, except anything that has been changed since."""
    if (moves := work / _MOVES).exists():
        for name, signature in json.loads(moves.read_bytes()).items():
            if (out / name).exists() and _signature(out / name) == signature:
                (out / name).rename(work / "files" / name)
        moves.unlink()


def _signature(entry: Path) -> list[int]:
    """How many files it is or holds, their size, and when the last was written."""
    count = size = newest = 0
    for path in filter(Path.is_file, entry.rglob("*") if entry.is_dir() else [entry]):
        stat = path.stat()
        count, size, newest = count + 1, size + stat.st_size, max(newest, stat.st_mtime_ns)
    return [count, size, newest]


def _check_empty(out: Path, but: str) -> None:
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is a file. Give a new or empty folder.")
    if out.exists() and any(entry.name != but for entry in out.iterdir()):
        raise BadInput(f"{out} is not empty, and an export overwrites nothing. Give a new or empty folder.")
