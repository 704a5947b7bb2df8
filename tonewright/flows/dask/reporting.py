"""Whether a cluster's batches can be Prefect task runs, which report to Prefect's server from their worker."""

import re
from urllib.parse import urlsplit

from prefect.context import get_settings_context

from tonewright.flows.server import is_private

_SECRET = re.compile(r"_KEY$|AUTH_STRING|PASSWORD|HEADERS")


def workers_can_report(addresses: list[str]) -> bool:
    """Not if they could not reach the server, nor if Prefect's settings, which go with each task, hold a secret."""
    context = get_settings_context()
    settings = context.settings.to_environment_variables(exclude_unset=True)
    profile = {setting.name: str(value) for setting, value in context.profile.settings.items()}
    if any(value and (_SECRET.search(name) or "@" in value) for name, value in [*settings.items(), *profile.items()]):
        return False
    url = context.settings.api.url or ""
    return not is_private() and (not _is_loopback(url) or (bool(addresses) and all(map(_is_loopback, addresses))))


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")
