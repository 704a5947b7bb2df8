"""Normalise Chinese text for comparison: simplified characters, and numbers written out."""

import re
from functools import cache
from typing import Any

# What OpenCC leaves: regional forms, and the numerals that have two spellings.
_VARIANTS = str.maketrans("著妳牠〇○两幺", "着你它零零二一")
_DIGITS = str.maketrans("0123456789.", "零一二三四五六七八九点")
_LONGEST_AMOUNT = 10  # digits; beyond it, a telephone or account number
_NUMBER = re.compile(
    r"""(?P<year>[0-9]{4})[-/.](?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]{1,2})(?![0-9])
    | (?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?![0-9])
    | (?P<part>[0-9]+)/(?P<whole>[0-9]+)
    | (?P<before>[¥$]|(?<![0-9a-z%])[-−]|(?<=[0-9%])[-~–])?
      (?P<amount>[0-9]+(?:\.[0-9]+)?) (?P<after>\ ?%|\ ?°c?|\ *(?:km|kg|cm|ml)\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
# How a sign is said, around the number; the usual way first.
_SIGNS = {
    "": ["{}"],
    "%": ["百分之{}"],
    "°": ["{}度", "{}摄氏度"],
    "km": ["{} km", "{}公里", "{}千米"],
    "kg": ["{} kg", "{}公斤", "{}千克"],
    "cm": ["{} cm", "{}厘米", "{}公分"],
    "ml": ["{} ml", "{}毫升"],
    "¥": ["{}元", "{}块", "{}块钱"],
    "$": ["{}美元", "{}美金"],
    "-": ["{}", "负{}", "零下{}", "到{}", "至{}", "比{}"],
}


def simplified(text: str) -> str:
    return str(_to_simplified().convert(text)).translate(_VARIANTS).replace("甚么", "什么")


def numbers_as_said(text: str, other: str = "") -> str:
    """Write digits out in characters. Of several readings, as 120 has, take the one in `other`, else the usual one."""
    said = re.sub(r"\W", "", other)

    def choose(number: re.Match[str]) -> str:
        readings = _readings(number)
        return max((reading for reading in readings if reading in said), key=len, default=readings[0])

    return _NUMBER.sub(choose, re.sub(r"(?<=[0-9]),(?=[0-9]{3}(?![0-9]))", "", text))


def _readings(number: re.Match[str]) -> list[str]:
    if number["year"]:
        date = f"{number['year'].translate(_DIGITS)}年{_value(number['month'])}月{_value(number['day'])}"
        return [f"{date}日", f"{date}号"]
    if number["hour"]:
        return _times(_value(number["hour"]), number["minute"])
    if number["part"]:
        return [f"{_value(number['whole'])}分之{_value(number['part'])}"]
    before = re.sub("[−~–]", "-", number["before"] or "")
    after = (number["after"] or "").strip().lower().replace("°c", "°")
    amounts = _amounts(number["amount"], following=number.string[number.end() :].lstrip()[:1])
    return [outer.format(inner.format(said)) for outer in _SIGNS[before] for inner in _SIGNS[after] for said in amounts]


def _amounts(digits: str, following: str) -> list[str]:
    whole, point, fraction = digits.partition(".")
    value, one_by_one = _value(whole), digits.translate(_DIGITS)
    if point:
        exact, short = (value + f".{places}".translate(_DIGITS) for places in (fraction, fraction.rstrip("0") or "0"))
        return [exact, short]
    if (whole[0] == "0" and following not in ("月", "日", "号")) or (len(whole) == 4 and following == "年"):
        return [one_by_one, value]
    readings = [value, re.sub("(?<=[百千万].)[十百千]$", "", value)]  # 1500 is also 一千五
    return [*readings, one_by_one] if len(whole) > 2 or following in ("年", "后") else readings


def _times(hour: str, minute: str) -> list[str]:
    if minute == "00":
        return [f"{hour}点", f"{hour}点钟", f"{hour}点整"]
    minutes = ("零" if minute[0] == "0" else "") + _value(minute)
    named = {"15": "一刻", "30": "半", "45": "三刻"}.get(minute, minutes)
    return [f"{hour}点{ending}" for ending in (minutes, f"{minutes}分", named)]


def _value(digits: str) -> str:
    from cn2an import an2cn

    return digits.translate(_DIGITS) if len(digits) > _LONGEST_AMOUNT else str(an2cn(int(digits)))


@cache
def _to_simplified() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
