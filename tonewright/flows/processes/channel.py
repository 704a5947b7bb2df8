"""Messages between a build's own process and one of its workers."""

import pickle
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


class Channel:
    """One end of a private socket pair. Any thread may send, and one reads. A message is a name and its arguments."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._sending = connection, threading.Lock()

    def send(self, *message: Any) -> None:
        """If the other end has gone, nothing is sent. The reader finds that out, as its messages end."""
        data = pickle.dumps(message)
        with self._sending, suppress(OSError):
            self._connection.sendall(data)

    def messages(self) -> Iterator[tuple[Any, ...]]:
        with self._connection.makefile("rb") as stream:
            while True:
                try:
                    message = pickle.load(stream)
                except (EOFError, OSError, pickle.UnpicklingError):
                    return
                yield message

    def close(self) -> None:
        with self._sending:
            self._connection.close()
