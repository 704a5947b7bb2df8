"""Requests to one CosyVoice worker, with its failures sorted by who is at fault."""

import json
import threading
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from tonewright.audio.clip import Clip, UnreadableAudio
from tonewright.errors import BackendDown, BadOutput
from tonewright.tts.reply import whole_clip

_INFO_SECONDS, _MAX_REPLY_MB = 15, 64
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
    def __init__(self, name: str, url: str, key: str | None, timeout: float) -> None:
        self.url, self._key, self._timeout = url, key, timeout
        self._place = f"'{name}' at {url}"
        self._clients: dict[float, Any] = {}  # by timeout
        self._lock = threading.Lock()

    def info(self) -> WorkerInfo:
        try:
            return self._parsed(self._request("/info", None, min(self._timeout, _INFO_SECONDS))[0])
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

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _request(self, route: str, body: bytes | None, timeout: float) -> tuple[bytes, str]:
        import httpx2

        from tonewright.backends.bounded_http import BoundedClient, ReplyTooLarge

        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        with self._lock:
            client = self._clients[timeout] = self._clients.get(timeout) or BoundedClient(timeout, _MAX_REPLY_MB)
        try:
            method = "POST" if body else "GET"
            reply = client.request(method, self.url + route, content=body, headers=headers, follow_redirects=False)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            raise Unreachable(f"Cannot reach {self._place}: {self._redacted(str(error))}") from None
        except httpx2.TimeoutException:
            raise Failed(f"{self._place} did not answer within its `timeout` of {timeout:g} s") from None
        except ReplyTooLarge:
            raise Failed(f"{self._place} sent a reply of over {_MAX_REPLY_MB} MB") from None
        except httpx2.HTTPError as error:
            cause = self._redacted(str(error))
            raise Failed(f"{self._place} dropped the connection before its reply was whole ({cause})") from None
        self._check_status(reply.status_code, reply.content)
        return reply.content, reply.headers.get("X-Worker-Info", "")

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
            f"takes no seed and fails on reference clips. {START_ONE} A worker's address has no /v1."
        )

    def _redacted(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]
