"""Requests to an OpenAI-style server, with its failures sorted into fatal and passing ones."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from tonewright.backends.base import Backend, Identity
from tonewright.errors import BackendDown, BadInput, BadOutput
from tonewright.schemas.settings import EndpointSettings

if TYPE_CHECKING:
    from openai import OpenAI

T = TypeVar("T")

_REMEDIES = {
    401: "Check the key in the variable that `api_key_env` names.",
    402: "Top up the account.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and `base_url`, which usually ends in /v1.",
    405: "Check `base_url`, which usually ends in /v1.",
    429: "Lower `concurrency`, raise `retries`, or check the account's quota.",
}


class Refused(BadOutput):
    """The server understood the request and declined it (400 and its like)."""


class Endpoint:
    def __init__(self, name: str, settings: EndpointSettings, key: str | None = None) -> None:
        self._settings = settings
        self._place = f"'{name}' at {settings.base_url}"
        self._given_key = key
        self._client: OpenAI | None = None
        self._lock = threading.Lock()

    def key(self) -> str:
        variable = self._settings.api_key_env
        if variable is None:
            return self._given_key or "no-key"  # or the client would send OPENAI_API_KEY to a stranger
        key = os.environ.get(variable, "").strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise BadInput(f"The variable that `api_key_env` of {self._place} names, {variable}, holds no key. Set it.")
        return key

    def send(self, request: "Callable[[OpenAI], T]") -> T:
        """The client itself retries 408, 409, 429, 5xx and broken connections, and obeys Retry-After."""
        import openai

        try:
            return request(self._connected())
        except openai.APIStatusError as error:
            status = error.status_code
            cause = f"answered {status}: {self._redacted(error.response.text)}"
            if status in _REMEDIES:
                raise BackendDown(f"{self._place} {cause}. {_REMEDIES[status]}") from None
            raise (self._fault(cause) if status >= 500 else Refused(f"{self._place} {cause}")) from None
        except openai.APITimeoutError:
            raise self._fault(f"did not answer within its `timeout` of {self._settings.timeout:g} s") from None
        except openai.APIConnectionError as error:
            reason = self._redacted(str(error.__cause__ or error))
            if type(error.__cause__).__name__ in ("RemoteProtocolError", "ReadError"):
                raise self._fault(f"dropped the connection before its reply was whole ({reason})") from None
            raise BackendDown(
                f"Cannot reach {self._place}: {reason}. Start the server or correct `base_url`."
            ) from None
        except (openai.APIError, ValueError) as error:
            raise self._fault(f"sent a reply outside the protocol ({self._redacted(str(error))})") from None

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    def _connected(self) -> "OpenAI":
        from openai import OpenAI, omit

        with self._lock:
            if self._client is None:
                ours = self._settings.base_url.startswith("https://api.openai.com/")
                account = {} if ours else {"OpenAI-Organization": omit, "OpenAI-Project": omit}
                self._client = OpenAI(
                    base_url=self._settings.base_url,
                    api_key=self.key(),
                    timeout=self._settings.timeout,
                    max_retries=self._settings.retries,
                    default_headers=account,  # type: ignore[arg-type]
                )
            return self._client

    def _fault(self, cause: str) -> BadOutput:
        return BadOutput(f"{self._place} {cause}")

    def _redacted(self, text: str) -> str:
        return " ".join(text.replace(self.key(), "[key]").split())[:300]


class RemoteBackend(Backend):
    settings: EndpointSettings

    def __init__(self, name: str, settings: EndpointSettings) -> None:
        super().__init__(name, settings)
        self.endpoint = Endpoint(name, settings)

    @property
    def identity(self) -> Identity:
        return Identity(self.settings.model, self.settings.revision)

    def check_ready(self) -> None:
        self.endpoint.key()

    def close(self) -> None:
        self.endpoint.close()
