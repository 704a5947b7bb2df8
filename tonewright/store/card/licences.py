"""A dataset's own licence, and the ingredients whose licences forbid commercial use."""

import re
from contextlib import suppress

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from tonewright.schemas.manifest import Manifest

UNKNOWN = "unknown"  # the Hub's word for a licence that is not stated
_NON_COMMERCIAL = re.compile(
    r"(?<![a-z])(nc|cpml)(?![a-z])|bync|(non|no|not.for)[\W_]*commercial|非商"
    r"|(research|academic|educational|personal)[\W_]*((use|purposes?)[\W_]*)?(only|licen[cs]e)|qwen.research",
    re.IGNORECASE,
)


def non_commercial(manifest: Manifest) -> list[str]:
    """Each model, voice bank, sound bank or source whose stated licence reads as non-commercial, with that licence."""
    found = (credit for credit in manifest.credits if _NON_COMMERCIAL.search(credit.licence or ""))
    return list(dict.fromkeys(f"{credit.model or credit.stage} ({credit.licence})" for credit in found))


def declared_licence(card: str) -> str | list[str] | None:
    """The `license` in a card's header, which comes from the spec unless the user has edited it."""
    with suppress(YAMLError, StopIteration, AttributeError):
        licence: str | list[str] | None = next(YAML(typ="safe", pure=True).load_all(card)).get("license")
        return None if licence == UNKNOWN else licence
    return None
