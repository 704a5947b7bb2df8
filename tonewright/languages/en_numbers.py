"""English words for numbers. Where a function gives several readings, the usual American one is first."""

import re

_SMALL: list[str] = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip
_LONGEST_AMOUNT = 15  # digits


def cardinal(number: int, joiner: str = " ") -> str:
    """`joiner` goes before a last part under a hundred, where many speakers say "and"."""
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10 - 2] + (f"-{_SMALL[number % 10]}" if number % 10 else "")
    scale = next(scale for scale in _SCALES if number >= scale)
    count, rest = divmod(number, scale)
    ending = (joiner if rest < 100 else " ") + cardinal(rest, joiner) if rest else ""
    return f"{cardinal(count, joiner)} {_SCALES[scale]}{ending}"


def ordinal(words: str) -> str:
    """Turn "twenty-one" into "twenty-first"."""
    return re.sub(r"\w+$", lambda last: _ORDINALS.get(last[0], re.sub("y$", "ie", last[0]) + "th"), words)


def plural(words: str) -> str:
    """Turn "nineteen ninety" into "nineteen nineties"."""
    return re.sub("x$", "xe", re.sub("y$", "ie", words)) + "s"


def one_by_one(digits: str) -> list[str]:
    """Read digits singly, with a comma between their groups."""
    said = ", ".join(" ".join(_SMALL[int(digit)] for digit in group) for group in re.findall(r"\d+", digits))
    return [said, said.replace("zero", "oh")]


def in_pairs(digits: str) -> list[str]:
    """Read three or four digits like a year, a time or a room: "nineteen oh five", "three fifteen"."""
    head, tail = divmod(int(digits), 100)
    if head % 10 == 0 and tail == 0:
        return [cardinal(int(digits))]
    return [f"{cardinal(head)} {'hundred' if tail == 0 else 'oh ' * (tail < 10) + cardinal(tail)}"]


def year(digits: str) -> list[str]:
    whole = amount(digits) if digits.startswith("20") else []
    return whole + in_pairs(digits) if 2000 <= int(digits) < 2010 else in_pairs(digits) + whole


def amount(written: str) -> list[str]:
    """Read a quantity, which may have commas and decimals."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if len(whole) > _LONGEST_AMOUNT:
        return one_by_one(written)
    number = int(whole or 0)
    said = [cardinal(number), cardinal(number, " and ")]
    if 1000 < number < 10_000 and number // 100 % 10:
        hundreds, rest = divmod(number, 100)
        said += [f"{cardinal(hundreds)} hundred" + (f"{gap}{cardinal(rest)}" if rest else "") for gap in (" ", " and ")]
    if decimals:
        halves = [f"{said[0]} and a half"] if decimals == "5" else []
        heads = said if number else ["zero", "oh", ""] if whole else ["", "zero"]
        return [f"{head} point {tail}".strip() for head in heads for tail in one_by_one(decimals)] + halves
    return said + [article + one[4:] for one in said if one.startswith("one ") for article in ("a ", "")]


def any_reading(written: str) -> list[str]:
    """Every way of speaking that a recogniser may write as these digits."""
    if clock := re.fullmatch(r"(\d\d?)\.(\d\d)", written):
        return amount(written) + ([cardinal(int(clock[1]))] if clock[2] == "00" else in_pairs(clock[1] + clock[2]))
    if not written.isdigit() or len(written) < 3:
        return amount(written)
    return amount(written) + (in_pairs(written) if len(written) < 5 else []) + one_by_one(written)


NUMBER_WORDS = frozenset(
    form(word) for word in (*_SMALL, *_TENS, *_SCALES.values()) for form in (str, ordinal, plural)
) - {"ones", "seconds"}
