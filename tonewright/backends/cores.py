"""Local models take turns: two that spin threads on the same cores are each many times slower."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def thread_count() -> int:
    """The cores that this process may use, minding a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return min(cores, 16)


class ModelLock:
    """A lock that any number of requests to one model may hold together."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._owner: object = None
        self._holders = 0

    @contextmanager
    def turn(self, model: object) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._holders == 0 or self._owner is model)
            self._owner = model
            self._holders += 1
        try:
            yield
        finally:
            with self._changed:
                self._holders -= 1
                if self._holders == 0:
                    self._owner = None
                    self._changed.notify_all()


CORES = ModelLock()
