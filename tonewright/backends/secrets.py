"""Keep keys out of everything that is stored or shown.

Every back end registers its keys here, so that a key is removed whichever server echoes it.
"""

import os
import re
from typing import Any

MASK = "[key]"

_SHORTEST = 12  # servers that need no key are sent a word such as EMPTY, which a reply may well hold
_SENT_FIELDS = ("extra_body", "controls", "base_url")  # stored fields that hold what the user has a server sent
_SECRET_NAME = re.compile(
    r"^(key|token|auth)$|(api|access|secret|private|subscription|auth|session|bearer|hf|refresh|app)(key|token)"
    r"|secret|password|passwd|authorization|credential"
)
_SECRET_VALUE = re.compile(
    r"\b(?:sk-|xai-|hf_|gsk_|nvapi-|AIza|eyJ)[\w.-]{16,}"  # the forms of well-known providers, and JWTs
    r"|(?<=Bearer )[\w.~+/=-]{12,}"
    r"|(?<=://)[^/\s:@]+:[^/\s@]+(?=@)"  # user:password in a URL
    r"|(?:(?<=[?&_-]key=)|(?<=apikey=)|(?<=token=)|(?<=[?&]sig=))[^&\s]+"
)
_known: set[str] = set()


def register(key: str | None) -> None:
    if key and len(key) >= _SHORTEST:
        _known.update({key, key.replace("/", r"\/")})  # JSON may escape a slash


def register_settings(settings: object) -> None:
    """Register the key that a back end's `api_key_env` names, and any in its `extra_body` or `base_url`."""
    register(os.environ.get(getattr(settings, "api_key_env", None) or "", "").strip())
    without_secrets({name: getattr(settings, name, None) for name in _SENT_FIELDS})


def without_secrets(data: Any) -> Any:
    """A copy of a text, or of JSON data, with a mask in place of every registered key.

    Inside `extra_body` and its like, whatever looks like a key by its name or form is masked and registered too.
    """
    return _masked(data, is_sent=False, is_secret=False)


def _masked(data: Any, is_sent: bool, is_secret: bool) -> Any:
    if isinstance(data, dict):
        return {
            name: _masked(value, is_sent or name in _SENT_FIELDS, is_sent and _is_secret_name(name))
            for name, value in data.items()
        }
    if isinstance(data, list | tuple):
        return [_masked(value, is_sent, is_secret) for value in data]
    if not isinstance(data, str) or not data:
        return data
    if is_sent:
        for key in [*_SECRET_VALUE.findall(data), *([data] if is_secret else [])]:
            register(key)
        data = MASK if is_secret else _SECRET_VALUE.sub(MASK, data)
    for key in sorted(_known, key=len, reverse=True):
        data = data.replace(key, MASK)
    return data


def _is_secret_name(name: object) -> bool:
    return bool(_SECRET_NAME.search(re.sub("[^a-z]", "", str(name).lower())))
