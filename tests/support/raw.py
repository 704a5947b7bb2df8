"""A server on loopback that sends whatever bytes it is given, as slowly as it is given them."""

import itertools
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

OK = b"HTTP/1.1 200 OK\r\n"


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256  # the default of 5 drops some of a build's connections, which then time out


@contextmanager
def raw_server(*replies):
    """Answers the requests of one connection in turn, each with the pieces of one reply."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                for pieces in replies:
                    head = b"".join(itertools.takewhile(bytes.strip, self.rfile)).lower()
                    self.server.heads.append(head)
                    self.rfile.read(int((head.partition(b"content-length:")[2] or b"0").split()[0]))
                    for piece in pieces:
                        self.wfile.write(piece)

    with _Server(("127.0.0.1", 0), Handler) as server:
        server.heads = []
        server.url = f"http://127.0.0.1:{server.server_address[1]}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@dataclass
class Dripping:
    """A reply that takes ten seconds and is never whole. With an empty `drop`, it hangs."""

    opening: bytes
    drop: bytes = b"x"

    def __iter__(self):
        yield self.opening
        for _ in range(1000):
            time.sleep(0.01)
            yield self.drop
