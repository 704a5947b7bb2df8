"""The rating page's server. It listens on loopback, answers only its own page, and serves no files."""

import json
import re
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from tonewright.errors import BadInput, TonewrightError
from tonewright.web.pages import render
from tonewright.web.rating.items import BlindSample
from tonewright.web.rating.ratings import RatingStore, inert, safe_name

_LARGEST_BODY = 4096
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RatingServer(ThreadingHTTPServer):
    """Serves one blind sample to raters, and saves their answers."""

    def __init__(self, folder: Path, size: int, port: int) -> None:
        self.sample, self.ratings = BlindSample(folder, size), RatingStore(folder)
        self.page = render("rate", "media-src 'self'; connect-src 'self'; form-action 'none'; img-src data:")
        self.raters: set[str] = set()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise BadInput(f"Cannot listen on port {port}: {error.strerror}. Choose another --port.") from None
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def answers(self, rater: str) -> dict[str, str]:
        """Return a rater's answers to this sample, by the keys that the browser knows."""
        saved = self.ratings.answers(rater)
        given = {key: saved.get(inert(item.name), "") for key, item in self.sample.items.items()}
        return {key: answer for key, answer in given.items() if answer in self.sample.items[key].choices}

    def summary(self) -> dict[str, Any]:
        return {
            "ratings": str(self.ratings.folder),
            "dialogues": self.sample.dialogues,
            "items": len(self.sample.items),
            "answered": {rater: len(self.answers(rater)) for rater in sorted(self.raters)},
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
                    self._json(403, {"error": f"Open {self.server.url} directly."})
            except TonewrightError as error:
                self._json(400, {"error": str(error)})
        except ConnectionError:
            pass  # the browser moved on to the next clip

    def _is_from_our_page(self) -> bool:
        # Another site's name can be made to resolve to loopback, but its requests still carry that name.
        host, port = self.headers.get("Host"), self.server.server_port
        return (
            host in (f"127.0.0.1:{port}", f"localhost:{port}")
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
        )

    def _get(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/":
            self._send(200, "text/html; charset=utf-8", self.server.page)
        elif path == "/session":
            rater = safe_name(parse_qs(query).get("rater", [""])[0])
            answers = self.server.answers(rater)
            self.server.raters.add(rater)
            self._json(200, {"rater": rater, "items": self.server.sample.for_browser(), "answers": answers})
        elif path.startswith("/clip/") and (wav := self.server.sample.wav(path.removeprefix("/clip/"))):
            self._audio(wav)
        else:
            self._json(404, {"error": "There is no such page."})

    def _post(self) -> None:
        if self.path != "/answer":
            return self._json(404, {"error": "There is no such page."})
        rater, key, answer = self._answer()
        if (item := self.server.sample.items.get(key)) is None:
            raise BadInput("That item is not in this sample. Reload the page.")
        if answer not in item.choices:
            raise BadInput(f"Answer one of: {', '.join(item.choices)}.")
        self.server.ratings.save(rater, item, answer)
        self.server.raters.add(safe_name(rater))
        self._json(200, {})

    def _answer(self) -> list[str]:
        try:
            length = int(self.headers.get("Content-Length", ""))
            if self.headers.get_content_type() == "application/json" and 0 <= length <= _LARGEST_BODY:
                body = json.loads(self.rfile.read(length))
                fields = [body[name] for name in ("rater", "key", "answer")]
                if all(isinstance(field, str) for field in fields):
                    return fields
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise BadInput("An answer is a JSON object of three strings: rater, key and answer.")

    def _audio(self, wav: bytes) -> None:
        """Send a clip, or the byte range that is asked for, without which Safari plays nothing."""
        asked = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", self.headers.get("Range", ""))
        if asked and (first := int(asked[1])) <= (last := min(int(asked[2] or len(wav)), len(wav) - 1)):
            return self._send(206, "audio/wav", wav[first : last + 1], f"bytes {first}-{last}/{len(wav)}")
        self._send(200, "audio/wav", wav)

    def _json(self, status: int, value: object) -> None:
        self._send(status, "application/json", json.dumps(value).encode())

    def _send(self, status: int, kind: str, body: bytes, part: str | None = None) -> None:
        self.send_response_only(status)
        headers = _HEADERS | {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (headers | ({"Content-Range": part} if part else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
