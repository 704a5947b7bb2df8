"""A rating server in this process, and a plain client for it."""

import csv
import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from tonewright.web.rating.server import RatingServer


@contextmanager
def serving(folder, size=None, new=False):
    with RatingServer(folder, size, 24, 0, new) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def request(port, path, body=None, **headers):
    """The status, headers and body. A body makes it a POST."""
    sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, sent, headers)
        response = connection.getresponse()
        return response.status, dict(response.headers), response.read()


def saved(folder, rater):
    with (folder / "ratings" / f"{rater}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
