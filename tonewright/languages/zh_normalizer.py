"""Rules that read digits in Chinese. WeText gives the usual reading, and the rules cover what it gets wrong."""

import re
import threading
from functools import cache, lru_cache
from typing import Any

from tonewright.languages.forms import Rule, Unclear, after, before

# What OpenCC leaves: regional forms, and the numerals that have two spellings.
_VARIANTS = str.maketrans("著妳牠〇○两幺甚", "着你它零零二一什")
_DIGITS = str.maketrans("0123456789.", "零一二三四五六七八九点")
_LONGEST_AMOUNT = 10  # digits; beyond it, a telephone or account number
_AMOUNT = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
_UNITS = {
    "": ["{}"], "%": ["百分之{}"], "°": ["{}度"], "°c": ["{}度", "{}摄氏度"], "km": ["{}公里", "{}千米", "{} km"],
    "kg": ["{}公斤", "{}千克", "{} kg"], "cm": ["{}厘米", "{}公分", "{} cm"], "ml": ["{}毫升", "{} ml"],
    "mg": ["{}毫克", "{} mg"], "mm": ["{}毫米", "{} mm"],
}  # fmt: skip
_SIGNS = {
    "": ["{}"], "¥": ["{}元", "{}块", "{}块钱"], "$": ["{}美元", "{}美金"], "€": ["{}欧元"], "£": ["{}英镑"],
    "-": ["负{}", "零下{}"],
}  # fmt: skip
_COUNTED = r"\s*(?:[多来余几个位只次天周年岁件本张条块元人名遍家种份杯台辆倍万千亿斤米秒页分度平]|小时|公[里斤])"
_SCORE = r"(?:比分|比赛|赢|输|胜|负|领先|落后|打成|战平|踢)[^,。!?]{0,6}"
_DIALLED = r"(?:打|拨|叫|电话|热线|号码|尾号|密码|验证码|编号|房间|房号)[了过个是为:]{0,2}\s*"
_NAMES = ("110", "119", "120", "122", "114", "996", "985", "211", "520", "618", "12345", "12306", "12356", "10086")
_WETEXT_LOCK = threading.Lock()


@lru_cache(1 << 14)
def simplified(character: str) -> str:
    return str(_to_simplified().convert(character)).translate(_VARIANTS)


def any_reading(digits: str) -> list[str]:
    """Every way of speaking that a recogniser may write as these digits."""
    return _amounts(digits) + ([digits.translate(_DIGITS)] if len(digits) > 2 else [])


def _date(match: re.Match[str]) -> list[str]:
    return [f"{match[1].translate(_DIGITS)}年{_value(match[2])}月{_value(match[3])}{day}" for day in "日号"]


def _time(match: re.Match[str]) -> list[str]:
    if before(match, _SCORE) and not before(match, "[在午上晨]"):
        return Unclear([*_pair(match), *_clock(match)])
    return _clock(match)


def _clock(match: re.Match[str]) -> list[str]:
    hour, minute = "两" if int(match[1]) == 2 else _value(match[1]), match[2]
    if minute == "00":
        return [f"{hour}点", f"{hour}点钟", f"{hour}点整"]
    minutes = ("零" if minute[0] == "0" else "") + _value(minute)
    named = {"15": "一刻", "30": "半", "45": "三刻"}.get(minute, minutes)
    return [f"{hour}点{ending}" for ending in (minutes + "分" * (not after(match, "分")), minutes, named)]


def _pair(match: re.Match[str]) -> list[str]:
    return [f"{_value(match[1])}比{_value(match[2])}"]


def _slash(match: re.Match[str]) -> list[str]:
    top, bottom = int(match[1]), int(match[2])
    fraction = [f"{_value(match[2])}分之{_value(match[1])}"]
    if not (1 <= top <= 12 and 1 <= bottom <= 31):
        return fraction if top < bottom else Unclear(fraction)
    if (
        top < bottom
        and (after(match, "[的个杯碗勺]") or before(match, "[剩占了约]|剩下|只有|不到|超过"))
        and bottom <= 10
    ):
        return fraction
    return Unclear([*fraction, *(f"{_value(match[1])}月{_value(match[2])}{day}" for day in ("号", "日", ""))])


def _dash(match: re.Match[str]) -> list[str]:
    if after(match, f"{_AMOUNT}(?:{_COUNTED}|[%°点月号日周a-z]|:[0-9])") or match[0] == "~":
        return ["到", "至", ""]
    return ["比"] if before(match, _SCORE + "[0-9]+") else Unclear(["到", "至", "比", "减", ""])


def _one_by_one(digits: str, is_dialled: bool = True) -> list[str]:
    said = re.sub("[- ]+", " ", digits).translate(_DIGITS)
    return [said.replace("一", "幺") if is_dialled else said]


def _number(match: re.Match[str]) -> list[str]:
    sign, digits, scale, unit = (part or "" for part in match.groups())
    digits, sign = digits.replace(",", ""), sign.replace("−", "-")
    if match[0].isdigit() and (said := _not_a_quantity(match)):
        return said
    amounts = [_usual(match), *_amounts(digits)] if match[0].isdigit() else _amounts(digits)
    amounts = [said + scale for said in amounts]
    if scale and re.fullmatch(r"[0-9]{1,4}\.[1-9]", digits):  # 1.5万 is also 一万五
        short = _value(digits[:-2]) + scale + digits[-1].translate(_DIGITS)
        amounts += [short, short + {"万": "千", "亿": "千万", "千": "百"}[scale]]
    if digits == "2" and unit != "%" and (scale or unit or sign in ("¥", "$", "€", "£")):
        amounts.insert(0, f"两{scale}")
    signs = _SIGNS[sign][:: -1 if sign == "-" and "°" in unit else 1]
    signs = ["{}"] if sign == "¥" and after(match, "[元块]") else signs
    return [outer.format(inner.format(one)) for outer in signs for inner in _UNITS[unit.lower()] for one in amounts]


def _not_a_quantity(match: re.Match[str]) -> list[str]:
    digits, is_counted = match[0], after(match, _COUNTED)
    if len(digits) == 2 and digits[1] in "05" and after(match, "后(?![来面])"):
        return _one_by_one(digits, is_dialled=False)
    if len(digits) == 4 and after(match, r"\s*(?:年|[-~–][0-9]{4}年)"):
        if (digits.endswith("000") and after(match, "年[前的历]|年了")) or digits[0] not in "12":
            return []
        return _one_by_one(digits, is_dialled=False)
    if len(digits) == 2 and digits[0] in "089" and after(match, "年(?!代)"):  # a year, or so many years
        said = [*_one_by_one(digits, is_dialled=False), _value(digits)]
        return said[:1] if digits[0] == "0" or after(match, "年(?:出?生|的)") else Unclear(said)
    if digits[0] == "0" and len(digits) > 1:
        return [_value(digits)] if after(match, "[月日号点分]") else _one_by_one(digits)
    if len(digits) < 3 or (is_counted and len(digits) <= _LONGEST_AMOUNT):
        return []
    if digits in ("985", "211", "996", "520", "618"):
        return _one_by_one(digits)
    if len(digits) > _LONGEST_AMOUNT or before(match, _DIALLED) or after(match, "房|室|病房|急救|热线|电话|报警"):
        return _one_by_one(digits)
    is_code = digits in _NAMES or (len(digits) > 5 and not digits.endswith("00"))
    return Unclear(any_reading(digits)) if is_code else []


def _usual(match: re.Match[str]) -> str:
    """WeText's reading of a whole number, which it needs the next characters for: 两个, but 二楼."""
    if match[0] == "2" and (before(match, "第") or after(match, r"\s*(?:[月日号]|年级)")):
        return "二"
    if match[0] == "2" and after(match, r"点|[-~–][0-9]"):
        return "两"
    context = re.split(r"[^\u4e00-\u9fff]", match.string[match.end() : match.end() + 2])[0]
    said = _wetext(match[0] + context) if len(match[0]) <= _LONGEST_AMOUNT else ""
    known = {simplified(one) for one in _amounts(match[0])}
    return said.removesuffix(context) if simplified(said.removesuffix(context)) in known else _value(match[0])


def _amounts(digits: str) -> list[str]:
    whole, point, fraction = digits.partition(".")
    value = re.sub("^二(?=[千万亿])", "两", _value(whole))
    if point:
        return [value + f".{places}".translate(_DIGITS) for places in (fraction, fraction.rstrip("0") or "0")]
    return [value, re.sub("(?<=[百千万][^零])[十百千]$", "", value)]  # 1500 is also 一千五


def _value(digits: str) -> str:
    from cn2an import an2cn

    return digits.translate(_DIGITS) if len(digits) > _LONGEST_AMOUNT else str(an2cn(int(digits)))


@lru_cache(4096)
def _wetext(text: str) -> str:
    with _WETEXT_LOCK:
        from wetext import Normalizer

        return str(Normalizer(lang="zh", operator="tn").normalize(text))


@cache
def _to_simplified() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


RULES: list[Rule] = [
    (re.compile(r"(?<![0-9])([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})(?![0-9])"), _date),
    (re.compile(r"(?<![0-9])(?:0[0-9]{2,3}-[0-9]{7,8}|[0-9]{3,4}(?:-[0-9]{3,4}){2,})"), lambda m: _one_by_one(m[0])),
    (re.compile(r"(?<![0-9])([01]?[0-9]|2[0-4]):([0-5][0-9])(?![0-9])"), _time),
    (re.compile(r"(?<![0-9.])([0-9]{1,3}):([0-9]{1,3})(?![0-9.])"), _pair),
    (re.compile(r"(?<![0-9.])([0-9]{1,4})/([0-9]{1,4})(?![0-9.])"), _slash),
    (re.compile(r"(?<=[0-9%])[-~–](?=[0-9])"), _dash),
    (
        re.compile(
            rf"([¥$€£]|(?<![0-9a-z%])[-−])?({_AMOUNT})([千万亿](?![克米卡瓦]))?"
            r"(?: ?(%|°c?|(?:km|kg|cm|ml|mg|mm)(?![a-z])))?",
            re.IGNORECASE,
        ),
        _number,
    ),
    (re.compile(r"\+"), lambda _: ["加"]),
]
