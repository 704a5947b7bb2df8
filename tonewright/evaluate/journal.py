"""Where an evaluation keeps what its models answered."""

import logging
from contextlib import ExitStack, closing
from pathlib import Path

from filelock import FileLock, Timeout

from tonewright.backends.hub.downloads import cache_dir
from tonewright.errors import BadInput
from tonewright.store.dataset import WORK
from tonewright.store.journal import Journal

log = logging.getLogger(__name__)


def open_journal(dataset: Path, resources: ExitStack) -> Journal:
    """Apart from the build's, whose index admits one process. A read-only dataset's is in the cache."""
    for folder in (dataset / WORK / "evaluate", cache_dir() / "evaluate"):
        lock = FileLock(folder / "lock", thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout:
            log.info("Waiting for another evaluation that is using %s", folder)
            lock.acquire()
        except OSError:
            continue
        resources.callback(lock.release)
        return resources.enter_context(closing(Journal(folder)))
    raise BadInput(
        f"Cannot keep the models' answers in {dataset} or {folder}. Set TONEWRIGHT_CACHE to a writable folder."
    )
