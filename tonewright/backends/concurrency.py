"""A bound on a back end's requests in flight, whose free seat goes to the earliest work.

With a plain semaphore every batch in the window would finish at about the same time, and the
next stage would idle until then.
"""

import heapq
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

Rank = tuple[int, ...]


class _Thread(threading.local):
    rank: Rank = ()


_thread = _Thread()


def rank_this_thread(rank: Rank) -> None:
    """Lower ranks are seated first."""
    _thread.rank = rank


def rank_of_this_thread() -> Rank:
    return _thread.rank


class PrioritySemaphore:
    def __init__(self, seats: int) -> None:
        self._free = seats
        self._lock = threading.Lock()
        self._waiting: list[tuple[Rank, int, threading.Event]] = []
        self._arrivals = count()

    @contextmanager
    def take(self) -> Iterator[None]:
        seated = threading.Event()
        with self._lock:
            heapq.heappush(self._waiting, (_thread.rank, next(self._arrivals), seated))
            self._seat_next()
        seated.wait()
        try:
            yield
        finally:
            with self._lock:
                self._free += 1
                self._seat_next()

    def _seat_next(self) -> None:
        if self._free and self._waiting:
            self._free -= 1
            heapq.heappop(self._waiting)[2].set()
