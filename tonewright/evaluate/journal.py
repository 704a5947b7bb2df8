"""The journal of `evaluate`'s or `infer`'s model calls, so that a rerun pays for none of them again."""

import logging
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.errors import BadInput
from tonewright.store.dataset import WORK
from tonewright.store.journal import Journal

log = logging.getLogger(__name__)


def open_journal(dataset: Path, resources: ExitStack, command: str = "evaluate") -> Journal:
    """Lock and open a command's journal. It is separate from the build's, so that both can run at once."""
    folder = dataset / WORK / command
    lock = FileLock(folder / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another run that is using %s", folder)
        lock.acquire()
    except OSError as error:
        raise BadInput(f"Cannot write in {folder}: {error.strerror}. Use a copy of the dataset.") from None
    resources.callback(lock.release)
    return resources.enter_context(closing(Journal(folder)))
