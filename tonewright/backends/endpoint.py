"""Requests to an OpenAI-style server, with each failure sorted: retry it, fail the request, or stop the run."""

import os
import re
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, TypeVar
from urllib.parse import urlsplit

from tonewright.backends.base import Backend, Identity
from tonewright.backends.providers import blames_the_content, provider_at
from tonewright.backends.rate_limit import RateLimiter
from tonewright.backends.retries import LONGEST_WAIT, Failure, retry_after, with_retries
from tonewright.backends.secrets import MASK, register, without_secrets
from tonewright.errors import BackendDown, BadInput, BadOutput, PromptFlagged, Unanswered
from tonewright.schemas.settings import EndpointSettings

if TYPE_CHECKING:
    from tonewright.backends.api_client import ApiClient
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


class ErrorStatus(BadOutput):
    """The server answered one request with an error. `text` is its whole answer, without the key."""

    def __init__(self, message: str, status: int, text: str) -> None:
        super().__init__(message)
        self.status, self.text = status, text


class Refused(ErrorStatus):
    """The server understood the request and declined it (400 and its like)."""


class ServerError(ErrorStatus, Unanswered):
    """The server failed on one request (500 and its like)."""


def key_from(variable: str, owner: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        raise BadInput(f"The variable that `api_key_env` of {owner} names, {variable}, holds no key. Set it.")
    register(key)
    return key


class Endpoint:
    """The connection to one server. It retries, keeps the rate limit, and keeps the key out of every message."""

    def __init__(
        self,
        name: str,
        settings: EndpointSettings,
        key: str | None = None,
        pace: RateLimiter | None = None,
        max_mb: int = 64,
    ) -> None:
        self.place = without_secrets(f"'{name}' at {settings.base_url}")
        register(key)
        self.provider = provider_at(settings.base_url)
        self._settings = settings
        self._given_key = key
        self._pace = pace or RateLimiter(settings.requests_per_minute)
        self._max_mb = max_mb
        self._answers = 0
        self._client: ApiClient | None = None
        self._http: BoundedClient | None = None
        self._lock = threading.Lock()

    def key(self) -> str:
        variable = self._settings.api_key_env
        if variable is None:
            return self._given_key or "no-key"  # never OPENAI_API_KEY, which would go to a stranger
        return key_from(variable, self.place)

    def send(self, request: "Callable[[ApiClient], T]", on_lost: Callable[[], None] = lambda: None) -> T:
        """Make the request, with retries that keep to the rate limit and end when the run stops.

        `on_lost` is called for each attempt whose reply timed out, broke off or was unreadable, as it may be billed.
        """
        answers = self._answers

        def attempt() -> T | Failure:
            nonlocal answers
            result = self.try_once(request)
            if isinstance(result, Failure) and result.status is None and isinstance(result.error, BadOutput):
                on_lost()
            others_got_through, answers = self._answers != answers, self._answers
            if isinstance(result, Failure) and result.status == 429 and others_got_through:
                return replace(result, restarts_count=True)  # the server works, and only asks for patience
            return result

        return with_retries(attempt, self._settings.retries, self._pace)

    def try_once(self, request: "Callable[[ApiClient], T]") -> T | Failure:
        """Make the request now. It may raise ErrorStatus for an error that it finds inside a 200."""
        import httpx2

        from tonewright.backends.bounded_http import BadStatus, ReplyTooLarge

        client = self._connected()
        try:
            reply = request(client)
        except BadStatus as error:
            return self._error_status(error.status, error.text, retry_after(error.headers))
        except ErrorStatus as error:
            return self._error_status(error.status, error.text, None)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            return Failure(self._unanswered(error))
        except ReplyTooLarge:
            return Failure(self._fault(f"sent a reply of over {self._max_mb} MB"), retryable=False)
        except (ValueError, RecursionError) as error:
            fault = self._fault(f"sent a reply outside the protocol ({self.quote(str(error))})")
            return Failure(fault, retryable=False)
        self._answers += 1
        return reply

    def quote(self, text: str) -> str:
        """Shorten a server's words to one line for a message, without the key."""
        return " ".join(self._redacted(text).split())[:300].encode(errors="replace").decode()

    def abort(self) -> None:
        if self._http is not None:
            self._http.abort()

    def close(self) -> None:
        if self._http is not None:
            self._http.close()
            self._client = self._http = None

    def _connected(self) -> "ApiClient":
        import httpx2

        from tonewright.backends.api_client import ApiClient
        from tonewright.backends.bounded_http import BoundedClient

        with self._lock:
            if self._client is None:
                try:
                    self._http = BoundedClient(self._settings.timeout, self._max_mb, not self._is_on_this_machine())
                except (OSError, ValueError, httpx2.InvalidURL) as error:
                    raise BadInput(
                        f"Cannot set up a connection to {self.place}: {self.quote(str(error))}. Check the variables "
                        "SSL_CERT_FILE, SSL_CERT_DIR, HTTP_PROXY, HTTPS_PROXY and ALL_PROXY."
                    ) from None
                self._client = ApiClient(self._settings.base_url, self.key(), self.provider.key_header, self._http)
            return self._client

    def _is_on_this_machine(self) -> bool:
        """A proxy could not reach such a server, and would be shown its key."""
        host = urlsplit(self._settings.base_url).hostname or ""
        return host in ("localhost", "::1", "0.0.0.0") or bool(re.fullmatch(r"127(\.\d+){3}", host))

    def _error_status(self, status: int, text: str, wait: float | None) -> Failure:
        cause = f"{self.place} answered {status}: {self.quote(text)}"
        if status not in (401, 402, 404, 429) and blames_the_content(text):
            return Failure(PromptFlagged(f"the prompt was flagged: {cause}"), False, status)
        status = next((meant for phrase, meant in self.provider.statuses.items() if phrase in text), status)
        retryable = status in (408, 409, 429) or status >= 500
        if retryable and wait and wait > LONGEST_WAIT:
            too_long = BackendDown(f"{cause}. It asks for a wait of {wait:.0f} s. Run again after that.")
            return Failure(too_long, False, status)
        if status in _REMEDIES:
            return Failure(BackendDown(f"{cause}. {_REMEDIES[status]}"), retryable, status, wait)
        kind = ServerError if retryable else Refused
        return Failure(kind(cause, status, self._redacted(text)), retryable, status, wait)

    def _unanswered(self, error: Exception) -> Exception:
        kind, reason = type(error).__name__, self.quote(str(error))
        if kind in ("ReadTimeout", "WriteTimeout"):
            return Unanswered(f"{self.place} did not answer within its `timeout` of {self._settings.timeout:g} s")
        if kind in ("RemoteProtocolError", "ReadError", "WriteError", "DecodingError"):
            return Unanswered(
                f"{self.place} dropped the connection or garbled its reply before that was whole ({reason})"
            )
        return BackendDown(f"Cannot reach {self.place}: {reason}. Start the server or correct `base_url`.")

    def _fault(self, cause: str) -> BadOutput:
        return BadOutput(f"{self.place} {cause}")

    def _redacted(self, text: str) -> str:
        """Unlike a reply, a message can also lose a short key."""
        return str(without_secrets(text)).replace(self.key(), MASK).replace(self.key().replace("/", r"\/"), MASK)


class RemoteBackend(Backend):
    """A back end whose model runs on an OpenAI-style server."""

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
        if MASK in f"{self.settings.base_url} {getattr(self.settings, 'extra_body', '')}":
            raise BadInput(
                f"The `extra_body` or `base_url` of '{self.name}' holds {MASK}, since a dataset stores no key. "
                "Define that back end with its key in your own spec; a resplit takes one with --spec."
            )

    def close(self) -> None:
        self.endpoint.close()
