"""A limit on a back end's requests in flight, which lets the earliest work go first.

With a plain semaphore every batch in the window would finish at about the same time, and the
next stage would idle until then.
"""

import heapq
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

Priority = tuple[int, ...]


class _Thread(threading.local):
    priority: Priority = ()


_thread = _Thread()


def set_thread_priority(priority: Priority) -> None:
    """Lower values go first."""
    _thread.priority = priority


def thread_priority() -> Priority:
    return _thread.priority


class PrioritySemaphore:
    """A semaphore whose waiters go in the order of their threads' priorities."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._lock = threading.Lock()
        self._waiting: list[tuple[Priority, int, threading.Event]] = []
        self._arrivals = count()

    @contextmanager
    def acquire(self) -> Iterator[None]:
        granted = threading.Event()
        with self._lock:
            heapq.heappush(self._waiting, (_thread.priority, next(self._arrivals), granted))
            self._grant_next()
        granted.wait()
        try:
            yield
        finally:
            with self._lock:
                self._free += 1
                self._grant_next()

    def _grant_next(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            heapq.heappop(self._waiting)[2].set()
