"""Requests to one CosyVoice worker, with its failures sorted by who is at fault."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from tonewright.audio.clip import Clip, UnreadableAudio
from tonewright.errors import BackendDown, BadOutput
from tonewright.tts.reply import whole_clip

_CONNECT_SECONDS, _MAX_REPLY_BYTES = 5, 64 * 2**20
START_ONE = "Start one with `tonewright worker cosyvoice`, or correct `base_url`."


class Unreachable(Exception):
    """The worker is not there, or not yet."""


class Failed(BadOutput):
    """The worker took the request and gave no whole clip. Another worker might."""


class WorkerInfo(BaseModel, frozen=True):
    protocol: Literal[1]
    model: str  # its folder's name, which hosts may differ in
    version: Literal[2, 3]
    revision: str  # a hash of the weights
    sample_rate: int
    normaliser: str | None
    transformers: str | None


class WorkerClient:
    """On http.client, which follows no redirect and no proxy, so the key goes to `url` alone."""

    def __init__(self, name: str, url: str, key: str | None, timeout: float) -> None:
        self.url, self._key, self._timeout = url, key, timeout
        self._place = f"'{name}' at {url}"

    def info(self) -> WorkerInfo:
        try:
            return self._parsed(self._request("/info", None, min(self._timeout, 15))[0])
        except BadOutput as error:
            raise Unreachable(str(error)) from None

    def speak(self, request: dict[str, Any]) -> tuple[Clip, WorkerInfo]:
        data, described = self._request("/speak", json.dumps(request).encode(), self._timeout)
        try:
            return whole_clip(data), self._parsed(described)
        except UnreadableAudio as error:
            raise Failed(
                f"{self._place} answered 200 with {len(data)} bytes, but {error}. It may have failed mid-reply"
            ) from None

    def _request(self, route: str, body: bytes | None, timeout: float) -> tuple[bytes, str]:
        parts = urlsplit(self.url)
        connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        with closing(connect(parts.netloc, timeout=_CONNECT_SECONDS)) as connection:
            try:
                connection.connect()
            except OSError as error:
                raise Unreachable(f"Cannot reach {self._place}: {error.strerror or error}") from None
            try:
                connection.sock.settimeout(timeout)
                connection.request("POST" if body else "GET", parts.path.rstrip("/") + route, body, headers)
                with connection.getresponse() as reply:
                    data = reply.read(_MAX_REPLY_BYTES)
                    if reply.length or reply.read(1):
                        raise HTTPException(f"{len(data)} bytes came")
            except TimeoutError:
                raise Failed(f"{self._place} did not answer within its `timeout` of {timeout:g} s") from None
            except (OSError, HTTPException) as error:
                cause = self._redacted(str(error))
                raise Failed(f"{self._place} dropped the connection before its reply was whole ({cause})") from None
        self._check_status(reply.status, data)
        return data, reply.getheader("X-Worker-Info", "")

    def _check_status(self, status: int, data: bytes) -> None:
        if status == 200:
            return
        try:
            reason = str(json.loads(data)["error"])
        except (ValueError, KeyError, TypeError):
            reason = data.decode(errors="replace")
        cause = f"{self._place} answered {status}: {self._redacted(reason)}"
        if status in (401, 403):
            raise BackendDown(f"{cause}. Name in `api_key_env` a variable that holds the worker's key.")
        if status in (502, 503, 504):  # from a proxy whose worker is gone
            raise Unreachable(cause)
        if status in (404, 405) or status < 400:
            raise self._not_a_worker()
        raise (Failed if status >= 500 else BadOutput)(cause)

    def _parsed(self, described: str | bytes) -> WorkerInfo:
        try:
            return WorkerInfo.model_validate_json(described)
        except ValidationError:
            raise self._not_a_worker() from None

    def _not_a_worker(self) -> BackendDown:
        return BackendDown(
            f"{self._place} is not a worker of this version of Tonewright. CosyVoice's own server will not do, as it "
            f"takes no seed and fails on reference clips. {START_ONE} It has no /v1."
        )

    def _redacted(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]
