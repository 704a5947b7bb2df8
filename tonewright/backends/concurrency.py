"""A limit on a back end's requests in flight, which lets the earliest work go first.

With a plain semaphore every batch in the window would finish at about the same time, and the
next stage would idle until then.
"""

import heapq
import threading
from collections.abc import Callable, Iterator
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
        self._waiting: list[tuple[Priority, int, Callable[[], bool]]] = []
        self._arrivals = count()

    @contextmanager
    def acquire(self) -> Iterator[None]:
        granted = threading.Lock()
        granted.acquire()

        def take() -> bool:
            granted.release()
            return True

        self.request(_thread.priority, take)
        granted.acquire()
        try:
            yield
        finally:
            self.release()

    def request(self, priority: Priority, take: Callable[[], bool]) -> None:
        """Join the queue without waiting. `take` is called in its turn, and says whether it still wants the slot."""
        with self._lock:
            if not self._free:
                heapq.heappush(self._waiting, (priority, next(self._arrivals), take))
                return
            self._free -= 1
        if not take():
            self.release()

    def release(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._free += 1
                    return
                *_, take = heapq.heappop(self._waiting)
            if take():
                return
