"""The rating page's server. It listens on loopback, answers only its own page, and serves no files."""

import json
import re
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from tonewright.errors import BadInput, TonewrightError
from tonewright.store.dataset import require_manifest
from tonewright.web.pages import render
from tonewright.web.rating.ratings import RatingStore
from tonewright.web.rating.session import OutOfDate, RaterSession
from tonewright.web.rating.study import open_study

_LARGEST_BODY = 8192
_FIELDS = {"/answer": ("answer",), "/mark": ("bad", "note")}  # that each request sets in the rater's file
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RatingServer(ThreadingHTTPServer):
    """Serves one blind sample to raters, and saves their answers."""

    def __init__(self, folder: Path, size: int | None, default_size: int, port: int, is_new: bool = False) -> None:
        self.latest_version = require_manifest(folder).version
        self.ratings, self.raters = RatingStore(folder), set[str]()
        self.page = render("rate", "media-src 'self'; connect-src 'self'; form-action 'none'; img-src data:")
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise BadInput(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
        self.url = f"http://127.0.0.1:{self.server_port}/"
        try:  # only now, so that a port in use does not end the study in progress
            with self.ratings.writing():
                self.sample = open_study(folder, size, default_size, is_new)
        except BaseException:
            self.server_close()
            raise

    def session(self, rater: str) -> RaterSession:
        session = RaterSession(self.sample, self.ratings, rater)
        self.raters.add(session.rater)
        return session

    def summary(self) -> dict[str, Any]:
        with self.ratings.writing():
            bad = self.ratings.list_bad_rows()
        return {
            "ratings": str(self.ratings.folder),
            "version": self.sample.version,
            "dialogues": self.sample.dialogues,
            "items": len(self.sample.items),
            "answered": {rater: len(self.session(rater).answers()) for rater in sorted(self.raters)},
            "bad": bad,
        }


class _Handler(BaseHTTPRequestHandler):
    server: RatingServer
    timeout = 30

    def do_GET(self) -> None:
        self._guarded(self._get)

    def do_POST(self) -> None:
        self._guarded(self._post)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _guarded(self, respond: Callable[[], None]) -> None:
        try:
            try:
                if self._is_from_our_page():
                    respond()
                else:
                    self._error(403, f"Open {self.server.url} directly.")
            except TonewrightError as error:
                self._error(409 if isinstance(error, OutOfDate) else 400, str(error))
        except ConnectionError:
            pass  # the browser moved on to the next clip

    def _is_from_our_page(self) -> bool:
        # Another site's name can be made to resolve to loopback, but its requests still carry that name.
        host, port = self.headers.get("Host"), self.server.server_port
        # A link in a mail or a chat may open the page itself, which holds no data.
        is_link = self.command == "GET" and self.path.partition("?")[0] == "/" and self._is_opened_in_a_tab()
        return (
            host in (f"127.0.0.1:{port}", f"localhost:{port}")
            and self.headers.get("Origin") in (None, f"http://{host}")
            and (is_link or self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin"))
        )

    def _is_opened_in_a_tab(self) -> bool:
        return self.headers.get("Sec-Fetch-Dest") == "document"

    def _get(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/":
            self._send(200, "text/html; charset=utf-8", self.server.page)
        elif path == "/session":
            self._json(200, self.server.session(parse_qs(query).get("rater", [""])[0]).for_browser())
        elif path.startswith("/clip/") and (wav := self.server.sample.wav(path.removeprefix("/clip/"))):
            self._audio(wav)
        else:
            self._error(404, f"There is no such page. Open {self.server.url} to rate.")

    def _post(self) -> None:
        if self.path not in _FIELDS:
            return self._error(404, "There is no such page.")
        body = self._body("rater", "key", *_FIELDS[self.path])
        cells = {name: " ".join(body[name].split()) for name in _FIELDS[self.path]}
        with self.server.ratings.writing():
            saved = self.server.session(body["rater"]).save(body["key"], cells, body.get("revision"))
        self._json(200, saved)

    def _body(self, *names: str) -> dict[str, str]:
        try:
            length = int(self.headers.get("Content-Length", ""))
            if self.headers.get_content_type() == "application/json" and 0 <= length <= _LARGEST_BODY:
                body = json.loads(self.rfile.read(length))
                if all(isinstance(body[name], str) for name in names):
                    json.dumps(body, ensure_ascii=False).encode()  # half of a surrogate pair cannot be saved
                    return dict(body)
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise BadInput(f"Send a JSON object of at most {_LARGEST_BODY} bytes with the strings {', '.join(names)}.")

    def _audio(self, wav: bytes) -> None:
        """Send a clip, or the byte range that is asked for, without which Safari plays nothing."""
        asked = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", self.headers.get("Range", ""))
        if asked and (first := int(asked[1])) <= (last := min(int(asked[2] or len(wav)), len(wav) - 1)):
            return self._send(206, "audio/wav", wav[first : last + 1], f"bytes {first}-{last}/{len(wav)}")
        self._send(200, "audio/wav", wav)

    def _error(self, status: int, message: str) -> None:
        """JSON for the page's script, and a plain sentence for a person who followed a link."""
        if "text/html" in self.headers.get("Accept", ""):
            return self._send(status, "text/plain; charset=utf-8", message.encode())
        self._json(status, {"error": message})

    def _json(self, status: int, value: object) -> None:
        self._send(status, "application/json", json.dumps(value).encode())

    def _send(self, status: int, kind: str, body: bytes, part: str | None = None) -> None:
        self.send_response_only(status)
        headers = _HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (headers | ({"Content-Range": part} if part else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
