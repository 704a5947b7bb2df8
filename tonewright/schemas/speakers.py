"""When two names stand for one speaker."""

import re
import unicodedata
from functools import lru_cache

_WEIGHT = re.compile(r"\(\s*[\d.]+\s*\)\s*$")  # as in af_bella(2)+af_sky(1)
_TOKEN = re.compile(r"(\d+)(?:\.0+(?![\d.]))?|[^\d\s_.-]+")


@lru_cache(4096)
def speaker_keys(name: str) -> frozenset[str]:
    """A speaker's name in normal form, or one for each part of a blend such as `af_bella+af_sky`.

    Two names share a voice if they share a key. Letter case, Unicode form, separators and the spelling of a number
    make no difference: `P 007`, `p_7` and `p7.0` are one speaker.
    """
    folded = unicodedata.normalize("NFKC", name).casefold().strip()
    parts = [_WEIGHT.sub("", part) for part in folded.split("+")] if "+" in folded else [folded]
    return frozenset(filter(None, map(_normal_form, parts))) or frozenset([folded])


def _normal_form(name: str) -> str:
    return " ".join((token[1].lstrip("0") or "0") if token[1] else token[0] for token in _TOKEN.finditer(name))
