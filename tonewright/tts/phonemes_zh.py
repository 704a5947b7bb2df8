"""Mandarin text to Kokoro's phonemes, through misaki: the `zh` extra."""

import logging
import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from typing import Any

from tonewright.errors import BadInput
from tonewright.tts.phonemes import phonemes

_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_NUMBER = r"\d+(?:\.\d+)?"
_CURRENCIES = {"¥": "元", "$": "美元", "€": "欧元", "£": "英镑"}
# Before these words a 2 counts things, and is 两.
_COUNTED = "[个位只次天周年点岁件本张条块元人遍家种份杯台辆倍万千亿]|小时|分钟|公[里斤]"
_ENGLISH = re.compile(r"([A-Za-z]+(?:['’ -]+[A-Za-z]+)*)")


def require_extra() -> None:
    if not all(map(find_spec, ("misaki", "cn2an", "jieba", "pypinyin"))):
        raise BadInput("Kokoro needs an extra to speak Mandarin. On Python 3.12 or older: pip install 'tonewright[zh]'")


def spell_out_mandarin(text: str) -> str:
    """Write numerals as they are read: money, times, years, ranges, fractions and telephone numbers."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(rf"([¥$€£])({_NUMBER}[万亿]?)元?", lambda match: match[2] + _CURRENCIES[match[1]], text)
    text = re.sub(r"(\d{4})[-/]0?(\d\d?)[-/]0?(\d\d?)(?!\d)", r"\1年\2月\3日", text)
    text = re.sub(r"(?<!\d)(\d\d?):([0-5]\d)(?!\d)", _clock, text)
    text = re.sub(r"(?<![\d.])(?:0\d+(?:-\d+)*|\d{3,}(?:-\d{3,}){2,}|1\d{10}|[12]\d{3}(?=年))", _one_by_one, text)
    text = re.sub(r"(?<=[\d%])[-~–](?=\d)", "到", text)
    text = re.sub(r"(?<![A-Za-z])-(?=\d)", "负", text)
    text = re.sub(rf"({_NUMBER})%", r"百分之\1", text)
    text = re.sub(r"(\d+)/(\d+)", r"\2分之\1", text)
    text = re.sub(rf"(?<![\d.第])2(?={_COUNTED})(?!年级)", "两", text)
    return re.sub(r"(\d+)(?:\.(\d+))?", _cardinal, text).replace("°C", "度").replace("...", "…")


def mandarin_phonemes(text: str) -> str:
    """Convert Mandarin text to Kokoro's phoneme symbols. Words in Latin letters are read as English."""
    parts = _ENGLISH.split(spell_out_mandarin(text))
    sounds = [phonemes(part) if at % 2 else _misaki()(part)[0] for at, part in enumerate(parts)]
    return re.sub(r" (?=[,.!?;:])", "", " ".join(" ".join(sounds).split()))


def _clock(match: re.Match[str]) -> str:
    hour, minute = map(int, match.groups())
    return f"{hour}点{'零' if minute < 10 else ''}{minute}分" if minute else f"{hour}点"


def _one_by_one(match: re.Match[str]) -> str:
    return match[0].replace("-", " ").translate(_DIGITS)


def _cardinal(match: re.Match[str]) -> str:
    from cn2an import an2cn

    whole, fraction = match.groups()
    words = an2cn(int(whole)) if len(whole) <= 12 else whole.translate(_DIGITS)
    return re.sub("^二(?=[千万亿])", "两", words) + (f"点{fraction.translate(_DIGITS)}" if fraction else "")


@cache
def _misaki() -> Any:
    require_extra()
    import jieba
    from misaki.zh import ZHG2P

    jieba.setLogLevel(logging.ERROR)
    return ZHG2P()
