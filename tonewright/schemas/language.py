"""Read a language's code as people write it. What each language does is in `tonewright.languages`."""

import re
from typing import Annotated

from pydantic import AfterValidator

_SPELLINGS = {"en": ("eng", "english"), "zh": ("chi", "chinese", "cmn", "cn", "mandarin", "zho", "中文")}
_CODES = {spelling: code for code, spellings in _SPELLINGS.items() for spelling in spellings}


def language_code(spelling: str) -> str:
    """Return the plain code, such as `en` for `EN-us` or `English`. Raises ValueError for what is no code."""
    first = re.split("[-_]", spelling.strip().lower())[0]
    if not re.fullmatch("[a-z]{2,3}", code := _CODES.get(first, first)):
        raise ValueError(f"'{spelling[:60]}' is not a language code such as en or zh")
    return code


LanguageCode = Annotated[str, AfterValidator(language_code)]
