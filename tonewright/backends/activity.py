"""Tell the user about slow work that makes no dialogue: downloading, converting and loading models."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Activity:
    """One piece of work in progress, such as "Downloading openai/whisper-base"."""

    text: str
    megabytes: int = 0


IN_PROGRESS: list[Activity] = []  # the newest is last


@contextmanager
def announce(text: str) -> Iterator[Activity]:
    """List an activity for the progress display while the block runs, and log it unless it is over at once."""
    IN_PROGRESS.append(activity := Activity(text))
    (timer := threading.Timer(0.5, log.info, ["%s", text])).start()
    try:
        yield activity
    finally:
        timer.cancel()
        IN_PROGRESS.remove(activity)
