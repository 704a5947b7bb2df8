"""Let one local model at a time use the CPU. Two that spin threads on the same cores are each many times slower."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ModelLock:
    """A lock that any number of requests to one model may hold together."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._owner: object = None
        self._holders = 0

    @contextmanager
    def turn(self, model: object) -> Iterator[None]:
        """Wait until no other model holds the lock, and hold it for `model`."""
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
