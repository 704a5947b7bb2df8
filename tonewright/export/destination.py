"""Write an export's folder atomically, without overwriting any file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.errors import BadInput, StoppedShort
from tonewright.schemas.base import digest

SUMMARY = "export.json"


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """Yield a hidden folder whose files move to `out` on success. What a killed export left is cleared first."""
    name = f".tonewright-{digest(out.name)[:8]}.partial"
    try:
        # An existing folder may be a mount point or someone's working directory, so it is filled, not replaced.
        existed = out.exists()
        _check_empty(out, but=name)
        work = (out if existed else out.parent) / name
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work / "lock", timeout=0)
        lock.acquire()
    except Timeout:
        raise BadInput(f"Another export is being written to {out}. Wait for it, or choose another folder.") from None
    except OSError as error:
        raise BadInput(f"Cannot write in {out}: {error.strerror}. Choose another folder.") from error
    try:
        files = work / "files"
        shutil.rmtree(files, ignore_errors=True)
        files.mkdir()
        yield files
        _check_empty(out, but=name)
        if existed:
            for entry in sorted(files.iterdir(), key=lambda entry: entry.name == SUMMARY):
                entry.rename(out / entry.name)
        else:
            files.rename(out)
    except OSError as error:
        raise StoppedShort(f"Cannot write the export in {out}: {error.strerror}. Nothing was left there.") from error
    finally:
        shutil.rmtree(work, ignore_errors=True)
        lock.release()


def _check_empty(out: Path, but: str) -> None:
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is a file. Give a new or empty folder.")
    if out.exists() and any(entry.name != but for entry in out.iterdir()):
        raise BadInput(f"{out} is not empty, and an export overwrites nothing. Give a new or empty folder.")
