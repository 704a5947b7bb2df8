"""Single requests to the routes of an OpenAI-style API.

The `openai` package takes a second to import, and more CPU for a request than HTTP itself does.
"""

import json
import os
from collections.abc import Mapping
from typing import Any

import httpx2

from tonewright import __version__
from tonewright.backends.bounded_http import BoundedClient, Reply

_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class ApiClient:
    """Sends requests with a key. A route is a path under `base_url`, or a whole address.

    Each method raises BadStatus unless the server answers with success, and httpx2.HTTPError if it does not answer.
    """

    def __init__(self, base_url: str, key: str, key_header: str | None, http: BoundedClient) -> None:
        base, mark, query = base_url.partition("?")
        self._base, self._query, self._http = base.rstrip("/"), mark + query, http
        self._headers = {
            "Accept": "application/json",
            "Accept-Encoding": "gzip, deflate",
            "Authorization": f"Bearer {key}",
            "User-Agent": f"tonewright/{__version__}",
        }
        self._headers |= {key_header: key} if key_header else {}
        if base.startswith("https://api.openai.com/"):
            self._headers |= {header: os.environ[name] for header, name in _ACCOUNT.items() if os.environ.get(name)}
        self._urls: dict[str, httpx2.URL] = {}  # parsing one is slow

    def get(self, route: str, follow_redirects: bool = True) -> Reply:
        return self._send("GET", route, {}, None, follow_redirects)

    def post(
        self, route: str, body: Mapping[str, Any], accept: str = "application/json", follow_redirects: bool = True
    ) -> Reply:
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()
        headers = {"Content-Type": "application/json", "Accept": accept}
        return self._send("POST", route, headers, content, follow_redirects)

    def upload(self, route: str, fields: Mapping[str, str], file: tuple[str, bytes, str]) -> Reply:
        """Post a form. `file` is a name, the bytes and a media type."""
        form = httpx2.Request("POST", self._url(route), data=fields, files={"file": file})
        # Joined here, or each small part would be written to the socket by itself.
        return self._send("POST", route, {"Content-Type": form.headers["Content-Type"]}, form.read(), True)

    def _send(self, method: str, route: str, headers: dict[str, str], content: bytes | None, follows: bool) -> Reply:
        request = httpx2.Request(method, self._url(route), headers=self._headers | headers, content=content)
        return self._http.fetch(request, follows)

    def _url(self, route: str) -> httpx2.URL:
        if route not in self._urls:
            self._urls[route] = httpx2.URL(self._base + route + self._query if route.startswith("/") else route)
        return self._urls[route]
