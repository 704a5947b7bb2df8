"""Rules that read English digits by their context: times, money, years, telephone numbers, fractions and units.

The general normalisers that need no torch read "call 911" as a quantity, and cannot say when they are guessing.
"""

import calendar
import re
from collections.abc import Callable, Sequence

from tonewright.languages.en_numbers import amount, any_reading, cardinal, in_pairs, one_by_one, ordinal, plural, year
from tonewright.languages.forms import Rule, Unclear, after, before

MONTHS = re.findall(r"\w+", "January February March April May June July August September October November December")
_MONTH = "|".join([*MONTHS, *(rf"{month[:3]}\.?" for month in MONTHS if month != "May"), r"Sept\.?"])
_AMOUNT = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+"
_START = r"(?<![\d.])(?<!\d,)"
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
}
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
# Each way to say a unit. Braces hold what only the plural has, or the singular and the plural.
_UNITS = {
    "%": "percent", "¢": "cent{s}", "°": "degree{s}", "°c": "degree{s} Celsius|degree{s} centigrade|degree{s} C|C",
    "°f": "degree{s} Fahrenheit|degree{s} F|F", "km/h": "kilometer{s} per hour|kilometer{s} an hour",
    "kph": "kilometer{s} per hour|kilometer{s} an hour", "mph": "mile{s} per hour|mile{s} an hour",
    "km": "kilometer{s}", "cm": "centimeter{s}", "mm": "millimeter{s}", "mi": "mile{s}", "ft": "f{oo,ee}t|foot",
    "sq ft": "square f{oo,ee}t", "kg": "kilogram{s}|kilo{s}", "mg": "milligram{s}", "mcg": "microgram{s}",
    "lb": "pound{s}", "oz": "ounce{s}", "ml": "milliliter{s}", "tsp": "teaspoon{s}", "tbsp": "tablespoon{s}",
    "hr": "hour{s}", "min": "minute{s}", "sec": "second{s}", "yr": "year{s}", "wk": "week{s}",
    "gb": "gigabyte{s}|gig{s}", "mb": "megabyte{s}", "tb": "terabyte{s}", "bpm": "beat{s} per minute",
}  # fmt: skip
_UNIT = "|".join(re.escape(unit).replace("°", "° ?") for unit in sorted(_UNITS, key=len, reverse=True))
_PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}
_SAID_AS_A_PAIR = ("24/7", "50/50", "20/20", "9/11", "60/40", "70/30", "80/20")
_EMERGENCY = ("911", "988", "999", "112", "111", "211", "311", "411")
# Words that cannot be what a number counts or describes.
_FUNCTION_WORD = (
    r"(?:an?|the|and|or|but|so|to|for|on|in|of|at|by|from|with|per|each|is|was|has|as|if|when|that|this|his|it|I|you"
    r"|s?he|we|they|my|your|her|back|now|again|today|yesterday|last|left|more|less|off|just|always|sometimes|unless"
    r"|perhaps|feels|seems|means|works|answers|helps|gets|takes|does|ago|too|though|would|will|can)\b"
)
_COUNTED = rf"[ -](?!{_FUNCTION_WORD})(?:\w+s|people|children|men|women|feet|percent|square|thousand|million)\b"
_MEASURED = r"[ -](?:year|month|day|hour|dollar|buck|pound|euro|mile|time|step|word|page|calorie|point|people)s?\b"
_DIALLED = r"\b(?:call|dial+|text|r[aiu]ng|phon|hotline|helpline|lifeline)\w*,? (?:(?:\w+ ){0,2}(?:at|on|to|is) )?"
_CODE = r"\b(?:code|pin|zip|password|passcode|extension|ext\.?|number|ends? in|ending in)(?: is| was|:)? #?"
_LABEL = r"\b(?:room|flight|apartment|apt\.?|suite|unit|route|highway|gate|bus|ward|(?-i:[A-Z][a-z]+(?:ology|ics))) #?"
_STREET = r"(?-i: (?:[A-Z]\w+ ){1,2}(?:St|Street|Ave|Avenue|Rd|Road|Dr|Drive|Lane|Blvd|Boulevard|Court|Way)\b)"
_DATED = rf"\b(?:in|since|until|till|by|from|of|year|before|after|circa|early|late|mid|{_MONTH})[ -]|\d(?:\w\w)?, "

RULES: list[Rule] = []
Reader = Callable[[re.Match[str]], Sequence[str]]


def _rule(pattern: str) -> Callable[[Reader], Reader]:
    def register(read: Reader) -> Reader:
        RULES.append((re.compile(pattern), read))
        return read

    return register


@_rule(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)\b")
def _iso_date(match: re.Match[str]) -> list[str]:
    return _date(int(match[2]), int(match[3]), match[1])


@_rule(r"\b(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)\b(?!-\d)")
def _numeric_date(match: re.Match[str]) -> list[str]:
    first, second = int(match[1]), int(match[3])
    said = _date(first, second, match[4]) + _date(second, first, match[4])
    return Unclear(said) if first != second and max(first, second) <= 12 else said


def _date(month: int, day: int, digits: str) -> list[str]:
    if not (1 <= month <= 12 and 1 <= day <= calendar.monthrange(2000, month)[1]):
        return []
    name, nth = MONTHS[month - 1], ordinal(cardinal(day))
    years = year(digits) if len(digits) == 4 else ["oh " * (int(digits) < 10) + cardinal(int(digits))]
    return [f"{date}, {one}" for date in (f"{name} {nth}", f"the {nth} of {name}") for one in years]


@_rule(r"(?<![\d$£€.,-])(?:\+\d[\d -]{6,}\d|\d+(?:-\d+){2,}|(?:\(\d{3}\) ?|\d{3}[ .])\d{3}[ .-]\d{4}|\d{3}-\d{4})\b")
def _telephone(match: re.Match[str]) -> list[str]:
    is_range = re.fullmatch(r"\d\d0-\d\d[05]0", match[0]) and not before(match, f"{_DIALLED}|{_CODE}")
    said = (
        [] if is_range else one_by_one(match[0].replace("-", "") if re.fullmatch(r"\d(-\d)+", match[0]) else match[0])
    )
    said = [re.sub("^(one, )?eight zero zero,", r"\1eight hundred,", one) for one in said[:1]] + said
    return [f"plus {one}" for one in said] if match[0][0] == "+" else said


@_rule(
    rf"([$£€¥]) ?({_AMOUNT})(?:[-–][$£€¥]?({_AMOUNT}))?(?:((?i:k|m|bn?))\b| (thousand|[mb]illion|trillion)\b)?"
    r"(?: (?:dollars?|pounds?|euros?)\b)?"
)
def _money(match: re.Match[str]) -> list[str]:
    sign, low, high, letter, scale = match.groups()
    one, many, small_one, small_many = _CURRENCIES[sign]
    scale = _SCALES[letter.lower()] if letter else scale
    units = [one, many] if _describes_a_noun(match) or (low in ("1", "1.00") and not (scale or high)) else [many, one]
    whole, _, cents = low.partition(".")
    if len(cents) == 2 and not (scale or high):
        if cents == "00":
            return [f"{said} {unit}" for unit in units for said in amount(whole)]
        change = f"{cardinal(int(cents))} {small_one if cents == '01' else small_many}"
        if not whole.strip("0"):
            return [change]
        unit, short = one if whole == "1" else units[0], "oh " * (cents[0] == "0") + cardinal(int(cents))
        endings = [f"{unit} and {change}", f"{unit} {change}", f"{unit} {short}", short]
        return [f"{said} {end}" for end in endings for said in amount(whole) + ["a"] * (whole == "1")]
    sums = [f"{a} to {b}" for a in amount(low) for b in amount(high)] if high else amount(low) + ["a"] * (low == "1")
    said = [" ".join(filter(None, (total, scale, unit))) for unit in units for total in sums]
    return said + ([f"{sums[0]} {end}" for end in (letter, scale, "grand")] if letter else [])


def _describes_a_noun(match: re.Match[str]) -> bool:
    """As in "a $20 bill" and "a 5 km run", where the unit is singular."""
    if after(match, r" (?:bill|note|coin|voucher|gift card)s?\b"):
        return True
    determiner = r"\b(?:an?|the|my|your|his|our|their|this|another) (?:(?:new|big|huge|crisp|extra|surprise) )?"
    return before(match, determiner) and after(match, rf" (?!{_FUNCTION_WORD})[a-z]")


@_rule(rf"{_START}(?<!:)(\d\d?):([0-5]\d)()(?!:?\d)")
@_rule(rf"{_START}(?<!:)(\d\d?)(?:[:.]?([0-5]\d))? ?((?i:[ap]))\.?(?i:m)\b(?:\.(?= [a-z]| [A-Z][a-z]+day|[,;?!-]))?")
def _time(match: re.Match[str]) -> list[str]:
    hour, minutes, half = cardinal(int(match[1])), match[2] or "00", match[3].upper()
    if int(match[1]) > 24:
        return []
    if minutes != "00":
        said = [f"{hour} {'oh ' * (minutes[0] == '0')}{cardinal(int(minutes))}"]
    elif int(match[1]) > 12:
        said = [f"{hour} hundred", hour]
    else:
        said = [hour, f"{hour} o'clock"] if half or after(match, " o'clock") else [f"{hour} o'clock", hour]
    return [f"{one} {half}M" for one in said] if half else said


@_rule(r"(?<![\d,.])\d{2,5}(?: \d{2,6})+\b")
def _spaced_digits(match: re.Match[str]) -> list[str]:
    if before(match, f"{_DIALLED}|{_CODE}") and not after(match, _COUNTED):
        return one_by_one(match[0])
    return Unclear(one_by_one(match[0]) + amount(match[0].replace(" ", ""))) if " 00" in match[0] else []


@_rule(r"(?<![\w.])(\d{1,3})x\b")
def _times(match: re.Match[str]) -> list[str]:
    return [f"{cardinal(int(match[1]))} {word}" for word in ("times", "X")]


@_rule(r"\b(\d{1,9}|\d{1,3}(?:,\d{3}){1,3})(?i:st|nd|rd|th)\b")
def _ordinal(match: re.Match[str]) -> list[str]:
    said = [ordinal(one) for one in amount(match[1])]
    return said + ([f"the {said[0]}", said[0]] if before(match, rf"\b(?:{_MONTH}) ") else [])


@_rule(r"(?:(?<!\w)')?\b(\d{1,3}0)'?s\b")
def _decade(match: re.Match[str]) -> list[str]:
    return [plural(one) for one in (year if len(match[1]) == 4 else amount)(match[1])]


@_rule(r"\b([3-7])'(\d|1[01])\b(?:\"|'')?")
def _height(match: re.Match[str]) -> list[str]:
    return [f"{cardinal(int(match[1]))}{foot} {cardinal(int(match[2]))}" for foot in (" foot", " feet", "")]


@_rule(r"(?<![\d/.])(?:(\d{1,3}) +)?(\d{1,3})/(\d{1,3})(?![\d/])")
def _slash(match: re.Match[str]) -> list[str]:
    whole, top, bottom = match[1], int(match[2]), int(match[3])
    lead = f"{cardinal(int(whole))} " if whole else ""
    pair = [f"{lead}{cardinal(top)}{gap}{cardinal(bottom)}" for gap in (" ", " out of ", " over ")]
    if f"{top}/{bottom}" in _SAID_AS_A_PAIR:
        return pair[:1]
    name = _PARTS.get(bottom, (ordinal(cardinal(bottom)), ordinal(cardinal(bottom)) + "s"))[top != 1]
    parts = [f"{cardinal(top)} {name}", *([f"a {name}", name] if top == 1 else [])]
    if whole:
        parts = [f"{lead}and {part}" for part in (parts[1::-1] if top == 1 else parts)]
    elif (top, bottom) == (1, 2) and after(match, r" (?:an?|the|my|your)\b"):
        parts.reverse()
    is_measure = after(match, rf" (?:of|an?|cup|mile|inch|hour|pound|tank|full|\w+spoon|{_UNIT})(?:e?s)?\b")
    if top < bottom <= 10 and (is_measure or (whole and bottom <= 4)):
        return parts
    if bottom in (5, 10, 100) and top <= bottom and before(match, r"\b(?:a|an|got|scored|rated|rate it|solid|is a) "):
        return pair[1:2]
    if before(match, r"\b(?:pressure|BP)\b.{0,20}"):
        return pair[2:] + [f"{one} over {cardinal(bottom)}" for one in any_reading(match[2])]
    dates = [f"{MONTHS[top - 1]} {ordinal(cardinal(bottom))}"] if 1 <= top <= 12 and not whole else []
    return Unclear(parts + pair + dates)


@_rule(rf"(?<![A-Za-z\d])({_AMOUNT})[ -]?((?i:{_UNIT}))(?:(?<=[a-z])s)?(?![A-Za-z])(?:(?<=[a-z])\.(?= [a-z]))?")
def _measure(match: re.Match[str]) -> list[str]:
    ways = _UNITS[match[2].lower().replace("° ", "°")].split("|")
    one, many = ([re.sub(r"\{(?:(\w+),)?(\w+)\}", form, way) for way in ways] for form in (r"\1", r"\2"))
    units = one + many if match[1] == "1" or _describes_a_noun(match) else many + one
    return [f"{said} {unit}" for unit in [*units, match[2]] for said in amount(match[1]) if unit[0].isalpha()]


@_rule(rf"(?<![A-Za-z\d])({_AMOUNT})[kK]\b|\b401\(k\)")
def _thousands(match: re.Match[str]) -> list[str]:
    if match[0].startswith("401"):
        return ["four oh one K"]
    return [f"{said} {end}" for end in ("K", "thousand") for said in amount(match[1])]


@_rule(r"(?<![\w.,])(?:([A-Z]{1,3})(\d{1,4})([A-Z]?)|()(\d{1,3})([A-Z]))\b(?!\.\d)")
def _letters_and_digits(match: re.Match[str]) -> list[str]:
    head, digits, tail = match.groups()[:3] if match[1] else match.groups()[3:]
    numbers = in_pairs(digits) + any_reading(digits) if len(digits) > 2 else amount(digits)
    said = [" ".join([*head, one, *tail]) for one in numbers]
    if not head and tail in "CF":
        said += [f"{numbers[0]} degrees {'Celsius' if tail == 'C' else 'Fahrenheit'}"]
    return Unclear([*said, f"{numbers[0]} million"]) if not head and tail == "M" else said


@_rule(r"(?<=[\d%]) ?[-–~] ?(?=[$£€]?\d)|(?<=\d[apAP][mM])[-–](?=\d)")
def _range(match: re.Match[str]) -> list[str]:
    pair = re.findall(r"\d+", match.string[max(0, match.start() - 5) : match.end() + 5])
    if len(match[0]) > 1 and not after(match, r"\d+" + _COUNTED):
        return Unclear(["to", "", "minus"])  # or a dash between two clauses
    return ["", "to"] if "/".join(pair) in _SAID_AS_A_PAIR and not after(match, r"\d+" + _COUNTED) else ["to", ""]


@_rule(_AMOUNT)
def _number(match: re.Match[str]) -> list[str]:
    digits = match[0]
    if before(match, r"[A-Za-z]|\d[:.,]") or after(match, r"[A-Za-z]|[:.]\d"):
        return Unclear(any_reading(digits))
    if not digits.isdigit():
        is_clock = re.fullmatch(r"\d\d?\.[0-5]\d", digits) and before(match, r"\b(?:at|until|till|by) ")
        return Unclear(any_reading(digits)) if is_clock and not after(match, _COUNTED) else amount(digits)
    if len(digits) <= 2 and not after(match, _MEASURED) and 1 <= int(digits) <= 31:
        nth = ordinal(cardinal(int(digits)))
        if before(match, rf"\b(?-i:{_MONTH}) (?:\d\d?[-–])?"):
            return [nth, f"the {nth}", cardinal(int(digits))]
        if after(match, rf"(?-i: (?:{_MONTH}))(?!\w)"):
            return [f"{'' if before(match, 'the ') else 'the '}{nth} of", nth, cardinal(int(digits))]
    if len(digits) > 1 and digits[0] == "0":
        return one_by_one(digits)[:: -1 if len(digits) < 4 else 1]
    return amount(digits) if len(digits) < 3 else _long_number(match)


def _long_number(match: re.Match[str]) -> list[str]:
    """Three or more digits, which may be a quantity, a year, a label or something to dial."""
    digits, is_counted = match[0], after(match, _COUNTED)
    is_year = len(digits) == 4 and 1100 <= int(digits) < 2100
    if digits in _EMERGENCY and after(match, r" (?:call|operator|dispatcher|line|hotline|lifeline|crisis)"):
        return one_by_one(digits)
    if after(match, _MEASURED):
        return amount(digits)
    if before(match, _CODE) or (not is_counted and (before(match, _DIALLED) or digits in _EMERGENCY[:2])):
        return one_by_one(digits)
    if len(digits) < 5 and (before(match, _LABEL) or after(match, _STREET)):
        return in_pairs(digits) + any_reading(digits)
    if is_year and (before(match, _DATED) or (int(digits) >= 1900 and not is_counted)):
        return year(digits)
    is_clock = re.fullmatch(r"(1[0-2]|\d)[0-5]\d", digits) and before(match, r"\b(?:at|until|till) ")
    is_code = len(digits) > 4 and not digits.endswith("00")
    may_be_dialled, may_be_year = digits in _EMERGENCY, is_year and not digits.endswith("0")
    if (not is_counted and (is_clock or is_code or may_be_dialled)) or may_be_year:
        return Unclear(any_reading(digits))
    return amount(digits)
