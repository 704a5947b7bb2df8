"""An HTTP client with a deadline for the whole request, and a limit on the size of the reply.

A plain timeout counts from the last byte, so a server that sends slowly could hold a request for ever. httpx has
neither limit.
"""

import socket
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakSet

import httpx2

_CONNECT_SECONDS = 10.0
_MOST_REDIRECTS = 20
_certificates = cache(httpx2.create_ssl_context)  # slow to load


class ReplyTooLarge(Exception):
    """The reply passed the size limit, and was not read to its end."""


@dataclass(frozen=True)
class Reply:
    """A server's successful answer, unpacked."""

    headers: Mapping[str, str]  # by names in any letter case
    content: bytes


class BadStatus(Exception):
    """The server answered with a status other than success."""

    def __init__(self, status: int, reply: Reply) -> None:
        super().__init__(status)
        self.status, self.headers, self.text = status, reply.headers, reply.content.decode(errors="replace")


class BoundedClient(httpx2.Client):
    """An httpx client whose requests end within `seconds`, read at most `max_mb`, and can be aborted."""

    def __init__(self, seconds: float, max_mb: int, uses_proxies: bool) -> None:
        super().__init__(
            timeout=httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),  # `concurrency` limits them
            verify=_certificates(),
            trust_env=uses_proxies,
        )
        self._seconds, self._max_bytes = seconds, max_mb * 1_000_000
        self._thread = threading.local()
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._aborted = False
        self._lock = threading.Lock()

    def abort(self) -> None:
        """Fail every request, now and later. Closing a socket would not wake the thread that reads it."""
        with self._lock:
            self._aborted = True
            for connection in self._sockets:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def fetch(self, request: httpx2.Request, follow_redirects: bool) -> Reply:
        """Send a request and read its whole reply."""
        self._thread.deadline = time.monotonic() + self._seconds
        for _ in range(_MOST_REDIRECTS):
            response, reply = self._exchange(request)
            if not (follow_redirects and (redirected := _safely_redirected(response))):
                break
            request = redirected
        if not response.is_success:
            raise BadStatus(response.status_code, reply)
        return reply

    def _exchange(self, request: httpx2.Request) -> tuple[httpx2.Response, Reply]:
        request.extensions["trace"] = self._bound_new_connection
        body = bytearray()
        with closing(self.send(request, stream=True)) as response:
            for chunk in response.iter_bytes():  # counted once unpacked
                body += chunk
                if len(body) > self._max_bytes:
                    raise ReplyTooLarge
        return response, Reply(response.headers, bytes(body))

    def _bound_new_connection(self, event: str, details: dict[str, Any]) -> None:
        """Hold each read of a new connection, headers included, to the deadline of the thread that reads."""
        if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
            return
        stream = details["return_value"]
        read = stream.read
        with self._lock:
            self._sockets.add(stream.get_extra_info("socket"))
        if self._aborted:
            self.abort()

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            if (left := self._thread.deadline - time.monotonic()) <= 0:
                raise httpx2.ReadTimeout("the deadline has passed")
            return read(max_bytes, left)

        stream.read = read_in_time


def _safely_redirected(response: httpx2.Response) -> httpx2.Request | None:
    """The next request. Another origin is only asked for a download, since a header or a body may hold a key."""
    request = response.next_request
    if request is None or "Authorization" in request.headers:  # httpx has judged it the same origin
        return request
    return httpx2.Request("GET", request.url) if request.method == "GET" else None
