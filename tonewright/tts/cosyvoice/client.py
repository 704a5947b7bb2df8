"""Requests to one CosyVoice worker, with its failures sorted by who is at fault."""

from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from tonewright.audio.clip import Clip, UnreadableAudio
from tonewright.backends.endpoint import Endpoint
from tonewright.backends.retries import Failure
from tonewright.errors import BackendDown, BadOutput
from tonewright.schemas.settings import EndpointSettings
from tonewright.tts.reply import whole_clip

_INFO_SECONDS = 15
START_ONE = "Start one with `tonewright worker cosyvoice`, or correct `base_url`."


class Unreachable(Exception):
    """The worker is not there, or not yet."""


class Failed(BadOutput):
    """The worker took the request and gave no whole clip. Another worker might."""


class WorkerInfo(BaseModel, frozen=True):
    """What a worker says about itself and the model that it serves."""

    protocol: Literal[1]
    model: str  # its folder's name, which hosts may differ in
    version: Literal[2, 3]
    revision: str  # a hash of the weights
    sample_rate: int
    normaliser: str | None
    transformers: str | None
    accelerators: tuple[str, ...] = ()  # vllm, tensorrt
    concurrency: int = 1
    uses_seed: bool = True


class WorkerClient:
    """The connection to one worker. It tries each request once; WorkerPool retries, on other workers first."""

    def __init__(self, name: str, url: str, key: str | None, timeout: float) -> None:
        settings = EndpointSettings(kind="cosyvoice", model="CosyVoice", base_url=url, timeout=timeout)
        self.url = url
        self._speech = Endpoint(name, settings, key)
        self._info = Endpoint(name, settings.model_copy(update={"timeout": min(timeout, _INFO_SECONDS)}), key)
        self._place = self._speech.place

    def info(self) -> WorkerInfo:
        try:
            return self._parsed(self._request(self._info, "get", "/info").content)
        except BadOutput as error:
            raise Unreachable(str(error)) from None

    def speak(self, request: dict[str, Any]) -> tuple[Clip, WorkerInfo]:
        reply = self._request(self._speech, "post", "/speak", body=request)
        data, described = reply.content, reply.headers.get("X-Worker-Info", "")
        try:
            return whole_clip(data), self._parsed(described)
        except UnreadableAudio as error:
            raise Failed(
                f"{self._place} answered 200 with {len(data)} bytes, but {error}. It may have failed mid-reply"
            ) from None

    def close(self) -> None:
        self._speech.close()
        self._info.close()

    def _request(self, endpoint: Endpoint, method: str, route: str, **body: Any) -> Any:
        result = endpoint.try_once(lambda client: getattr(client, method)(route, follow_redirects=False, **body))
        if not isinstance(result, Failure):
            return result
        status, error = result.status, result.error
        # These statuses come from a proxy whose worker is gone.
        if status in (502, 503, 504) or (status is None and isinstance(error, BackendDown)):
            raise Unreachable(str(error).rstrip("."))
        if status is None or result.retryable:
            raise Failed(str(error))
        raise self._not_a_worker() if status in (404, 405) or status < 400 else error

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
