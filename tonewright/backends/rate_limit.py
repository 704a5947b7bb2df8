"""When a back end's next request may start: evenly spaced under a rate limit, and never once the run has stopped."""

import threading
import time
from collections.abc import Callable

from tonewright.errors import StoppedShort


class RequestSchedule:
    """Hands out start times that are evenly spaced."""

    def __init__(self, per_minute: float) -> None:
        self._gap = 60 / per_minute
        self._next = time.monotonic()
        self._lock = threading.Lock()

    def book(self) -> float:
        """Take the next free moment, and give the seconds until it."""
        with self._lock:
            now = time.monotonic()
            start = max(now, self._next)
            self._next = start + self._gap
        return start - now


RUN_STOPPED = "Another request stopped the run."


class RateLimiter:
    """Makes each request of a back end wait for its start time."""

    def __init__(self, per_minute: float | None = None) -> None:
        self.per_minute = per_minute
        # A cluster's worker books with the scheduler instead.
        self.book: Callable[[], float] = RequestSchedule(per_minute).book if per_minute else lambda: 0.0
        self._halted = threading.Event()

    def wait(self, backoff: float = 0.0) -> None:
        """Call before each request, a retry included."""
        if self._is_halted_within(backoff) or self._is_halted_within(min(self.book(), threading.TIMEOUT_MAX)):
            raise StoppedShort(RUN_STOPPED)

    def halt(self) -> None:
        self._halted.set()

    def _is_halted_within(self, seconds: float) -> bool:
        return self._halted.wait(seconds) if seconds else self._halted.is_set()
