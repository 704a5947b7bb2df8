"""Mandarin words to Kokoro's phonemes, through misaki: the `zh` extra."""

import logging
import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from itertools import count
from typing import Any

from tonewright.errors import BadInput
from tonewright.tts.phonemes_en import phonemes
from tonewright.tts.polyphones import polyphone_readings

_ENGLISH = re.compile(r"([A-Za-z]+(?:['’ -]+[A-Za-z]+)*)")


def require_extra() -> None:
    if not all(map(find_spec, ("misaki", "jieba"))):
        raise BadInput("Kokoro needs an extra to speak Mandarin. On Python 3.12 or older: pip install 'tonewright[zh]'")


def mandarin_phonemes(text: str, corrected: bool = True) -> str:
    """Convert a line's `spoken_text` to Kokoro's phoneme symbols. Words in Latin letters are read as English."""
    parts = _ENGLISH.split(unicodedata.normalize("NFKC", text).replace("...", "…"))
    sounds = [phonemes(part, corrected) if at % 2 else _characters(part, corrected) for at, part in enumerate(parts)]
    return re.sub(r" (?=[,.!?;:])", "", " ".join(" ".join(sounds).split()))


def _characters(text: str, corrected: bool) -> str:
    misaki = _misaki()
    if not corrected:
        return str(misaki(text)[0])
    return re.sub(r"[\u4e00-\u9fff]+", lambda run: _clause(run[0]), misaki.map_punctuation(text))


def _clause(text: str) -> str:
    """As misaki reads it, word by word, but with our readings of polyphones."""
    import jieba
    from pypinyin import Style, lazy_pinyin

    words = jieba.lcut(text)
    readings, positions = polyphone_readings(text, words), count()
    syllables = (lazy_pinyin(word, style=Style.TONE3, neutral_tone_with_five=True) for word in words)
    sounds = ("".join(_misaki().py2ipa(readings.get(next(positions), one)) for one in word) for word in syllables)
    return " ".join(sounds).replace("\u032f", "")


@cache
def _misaki() -> Any:
    require_extra()
    import jieba
    from misaki.zh import ZHG2P

    jieba.setLogLevel(logging.ERROR)
    return ZHG2P()
