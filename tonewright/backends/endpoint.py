"""Requests to an OpenAI-style server, with its failures sorted into fatal and passing ones."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeVar

from tonewright.backends.backoff import LONGEST_WAIT, backoff, retry_after
from tonewright.backends.base import Backend, Identity
from tonewright.backends.rate_limit import RateLimiter
from tonewright.errors import BackendDown, BadInput, BadOutput
from tonewright.schemas.settings import EndpointSettings

if TYPE_CHECKING:
    from httpx2 import Response
    from openai import OpenAI

    from tonewright.backends.bounded_http import BoundedClient

T = TypeVar("T")

_REMEDIES = {
    401: "Check the key in the variable that `api_key_env` names.",
    402: "Top up the account.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and `base_url`, which usually ends in /v1.",
    405: "Check `base_url`, which usually ends in /v1.",
    429: "Set `requests_per_minute`, lower `concurrency`, or check the account's quota.",
}
_SHORTEST_SECRET = 12  # servers that need no key are sent a word such as EMPTY, which a reply may well hold


class Refused(BadOutput):
    """The server understood the request and declined it (400 and its like)."""


@dataclass(frozen=True)
class _Failure:
    error: Exception
    may_pass: bool = False
    rate_limited: bool = False
    wait: float | None = None


def key_from(variable: str, owner: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        raise BadInput(f"The variable that `api_key_env` of {owner} names, {variable}, holds no key. Set it.")
    return key


class Endpoint:
    def __init__(
        self,
        name: str,
        settings: EndpointSettings,
        key: str | None = None,
        pace: RateLimiter | None = None,
        max_mb: int = 64,
    ) -> None:
        self.place = f"'{name}' at {settings.base_url}"
        self._settings = settings
        self._given_key = key
        self._pace = pace or RateLimiter(settings.requests_per_minute)
        self._max_mb = max_mb
        self._answers = 0
        self._client: OpenAI | None = None
        self._http: BoundedClient | None = None
        self._lock = threading.Lock()

    def key(self) -> str:
        variable = self._settings.api_key_env
        if variable is None:
            return self._given_key or "no-key"  # or the client would send OPENAI_API_KEY to a stranger
        return key_from(variable, self.place)

    def send(self, request: "Callable[[OpenAI], T]") -> T:
        """The retries are ours, not the client's, so that each keeps the pace and none outlasts a stopped run."""
        import openai

        from tonewright.backends.bounded_http import ReplyTooLarge

        client, failures, wait, answers = self._connected(), 0, 0.0, self._answers
        while True:
            self._pace.wait(wait)
            try:
                reply = request(client)
            except openai.APIStatusError as error:
                failure = self._answered(error.response)
            except openai.APIConnectionError as error:
                failure = _Failure(self._unanswered(error), may_pass=True)
            except ReplyTooLarge:
                failure = _Failure(self._fault(f"sent a reply of over {self._max_mb} MB"))
            except (openai.APIError, ValueError, RecursionError) as error:
                failure = _Failure(self._fault(f"sent a reply outside the protocol ({self.quote(str(error))})"))
            else:
                self._answers += 1
                return reply
            # A rate limit that lets other requests through only asks for patience.
            failures = 1 if failure.rate_limited and self._answers != answers else failures + 1
            if not failure.may_pass or failures > self._settings.retries:
                raise failure.error  # out here, it is not chained to the client's error, which holds the key
            wait, answers = failure.wait or backoff(failures), self._answers

    def without_key(self, text: str) -> str:
        """For a reply that will be stored: some servers and proxies echo what they were sent."""
        return self._redacted(text) if len(self.key()) >= _SHORTEST_SECRET else text

    def quote(self, text: str) -> str:
        """A server's words, fit for a message."""
        return " ".join(self._redacted(text).split())[:300].encode(errors="replace").decode()

    def abort(self) -> None:
        if self._http is not None:
            self._http.abort()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    def _connected(self) -> "OpenAI":
        from openai import OpenAI, omit

        from tonewright.backends.bounded_http import BoundedClient

        with self._lock:
            if self._client is None:
                ours = self._settings.base_url.startswith("https://api.openai.com/")
                account = {} if ours else {"OpenAI-Organization": omit, "OpenAI-Project": omit}
                self._http = BoundedClient(self._settings.timeout, self._max_mb)
                self._client = OpenAI(
                    base_url=self._settings.base_url,
                    api_key=self.key(),
                    max_retries=0,
                    default_headers=account,  # type: ignore[arg-type]
                    http_client=self._http,
                )
            return self._client

    def _answered(self, response: "Response") -> _Failure:
        status, wait = response.status_code, retry_after(response.headers)
        cause = f"{self.place} answered {status}: {self.quote(response.text)}"
        if status == 429 and "insufficient_quota" in response.text:  # OpenAI's way to say 402
            status = 402
        may_pass = status in (408, 409, 429) or status >= 500
        if may_pass and wait and wait > LONGEST_WAIT:
            return _Failure(BackendDown(f"{cause}. It asks for a wait of {wait:.0f} s. Run again after that."))
        if status in _REMEDIES:
            return _Failure(BackendDown(f"{cause}. {_REMEDIES[status]}"), may_pass, status == 429, wait)
        return _Failure(BadOutput(cause) if may_pass else Refused(cause), may_pass, wait=wait)

    def _unanswered(self, error: Exception) -> Exception:
        kind, reason = type(error.__cause__).__name__, self.quote(str(error.__cause__ or error))
        if kind in ("ReadTimeout", "WriteTimeout"):
            return self._fault(f"did not answer within its `timeout` of {self._settings.timeout:g} s")
        if kind in ("RemoteProtocolError", "ReadError", "WriteError", "DecodingError"):
            return self._fault(f"dropped the connection or garbled its reply before that was whole ({reason})")
        return BackendDown(f"Cannot reach {self.place}: {reason}. Start the server or correct `base_url`.")

    def _fault(self, cause: str) -> BadOutput:
        return BadOutput(f"{self.place} {cause}")

    def _redacted(self, text: str) -> str:
        return text.replace(self.key(), "[key]").replace(self.key().replace("/", r"\/"), "[key]")


class RemoteBackend(Backend):
    settings: EndpointSettings
    max_reply_mb: ClassVar[int] = 64

    def __init__(self, name: str, settings: EndpointSettings) -> None:
        super().__init__(name, settings)
        self.endpoint = Endpoint(name, settings, pace=self.pace, max_mb=self.max_reply_mb)

    @property
    def identity(self) -> Identity:
        return Identity(self.settings.model, self.settings.revision)

    def check_ready(self) -> None:
        self.endpoint.key()

    def close(self) -> None:
        self.endpoint.close()
