"""A line's words as they are written, and its opening."""

import re

from tonewright.languages.base import HAN
from tonewright.languages.registry import language_for

_WORD = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})[\w'])+")
_OPENING = {"words": 3, "characters": 5}  # five Chinese characters are about three words


def words(text: str) -> list[str]:
    """The words in lower case, without punctuation. A Chinese character counts as one."""
    return [word for word in _WORD.findall(text.casefold().replace("’", "'")) if word.strip("'")]


def opening(text: str, language: str) -> tuple[str, ...]:
    """The first three words, or the first five characters of a language that is written without spaces."""
    return tuple(words(text)[: _OPENING[language_for(language).unit]])
