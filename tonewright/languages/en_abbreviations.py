"""Rules that read English abbreviations, roman numerals and signs, and that close spaced apostrophes."""

import re

from tonewright.languages.en_normalizer import MONTHS
from tonewright.languages.en_numbers import cardinal, ordinal
from tonewright.languages.forms import Rule, Unclear, after, before

_TITLES = {"Mr": "Mister", "Mrs": "Missus", "Ms": "Miz|Miss", "Prof": "Professor", "Mt": "Mount", "Sgt": "Sergeant"}
_SHORT = {
    "Ave": "Avenue", "Rd": "Road", "Blvd": "Boulevard", "Ln": "Lane", "Hwy": "Highway", "Jr": "Junior", "Sr": "Senior",
    "etc": "et cetera", "vs": "versus", "approx": "approximately", "appt": "appointment", "dept": "department",
    "Dept": "Department", "e.g": "for example|e g", "i.e": "that is|i e", "hrs": "hours", "lbs": "pounds",
}  # fmt: skip
_BEFORE_A_NUMBER = {month[:3]: month for month in MONTHS if month != "May"} | {"Sept": "September"}
_BEFORE_A_NUMBER |= {"No": "number", "Apt": "apartment", "apt": "apartment", "ext": "extension", "Ext": "extension"}
_SIGNS = {
    r"&": "and", r"\+": "plus", r"(?<= )=(?= )": "equals", r"#(?=\d)": "number", r"(?<![\w%.,-])[-−](?=[$\d])": "minus",
    r"\bw/o\b": "without", r"\bw/(?= )": "with", r"(?<=\band)/(?=or\b)": "", r"\bWW(?:II|2)\b": "World War Two",
    r"\bWW[I1]\b": "World War One", r"/(?=(?:day|week|month|year|night)\b)": "a|per", r"/(?=hour\b)": "an|per",
    r"/hr\b": "an hour|per hour", r"/mo\b": "a month|per month", r"/yr\b": "a year|per year",
    r"(?<=[a-z]{2})/(?=[a-z]{2})": "or||slash",
}  # fmt: skip
_SENTENCE_START = r"""(?:^|[.!?…:]["”']? +)["“']?"""
_OPENS_A_SENTENCE = r"(?-i: (?:I|It|He|She|We|They|You|My|The|That|This|There|And|But|So|Now|Then|When|What)\b)"
_NOT_A_STREET = rf"\b(?:I|\w+day|{'|'.join(MONTHS)}) "
_NUMBERED = r"\b(?:war|part|chapter|type|stage|phase|act|level|grade|class|volume|book|title|section|episode|bowl) "
_MONARCH = r"\b(?:(?:King|Queen|Pope|Emperor) (?:\w+ ){1,2}|(?:Henry|Elizabeth|Louis|Charles|George|Edward|Richard) )"


def _short_form(match: re.Match[str], words: str) -> list[str]:
    """The abbreviation's full stop stays where it also ends the sentence."""
    ends = match[0].endswith(".") and after(match, rf"""["”']?\s*$|{_OPENS_A_SENTENCE}""") and "." not in match[1]
    return [one + "." * ends for one in words.split("|")]


def _doctor_or_street(match: re.Match[str]) -> list[str]:
    title, street = ("Doctor", "Drive") if match[1] == "Dr" else ("Saint", "Street")
    name = r"(?-i:[A-Z][\w']*|\d+(?:st|nd|rd|th)) "
    follows_name = before(match, name) and not before(match, f"{_SENTENCE_START}[A-Z][\\w']* |{_NOT_A_STREET}")
    if after(match, "(?-i: [A-Z])") and not after(match, _OPENS_A_SENTENCE):
        return Unclear([title, street]) if follows_name else [title]
    if before(match, r"\b(?:my|the|a|your|her|his|our|their|new) ") and match[1] == "Dr":
        return _short_form(match, "doctor")
    return _short_form(match, street) if before(match, name) else Unclear([title, street])


def _roman(match: re.Match[str]) -> list[str]:
    numeral = match[0]
    values = [{"I": 1, "V": 5, "X": 10}[letter] for letter in numeral]
    number = cardinal(sum(-one if one < then else one for one, then in zip(values, [*values[1:], 0], strict=True)))
    if len(numeral) == 1:  # nearly always the pronoun or a letter
        is_numeral = before(match, "World War ") or (before(match, _NUMBERED) and after(match, r" (?:diabet|cancer)"))
        return [number.title()] if is_numeral else []
    if before(match, _NUMBERED):
        return [number.title() if before(match, r"(?-i:[A-Z]\w+) ") else number]
    if before(match, _MONARCH):
        return [f"the {ordinal(number).title()}"]
    follows_name = before(match, r"(?-i:[A-Z]\w+) ") and not before(match, rf"{_SENTENCE_START}(?:An|The|My|His|Her) ")
    if numeral == "IV" and not follows_name:
        return ["I V"]
    return Unclear([number, f"the {ordinal(number)}", " ".join(numeral)])


def _one_of(words: dict[str, str]) -> str:
    return "|".join(map(re.escape, words))


def _sign(pattern: str, words: str) -> Rule:
    return re.compile(pattern), lambda _: words.split("|")


RULES: list[Rule] = [
    (
        re.compile(r"(?i)\b[a-z]+(?:(?: ' ?|' )(?:m|s|t|d|re|ve|ll|clock|am(?<=ma ' am))| n ?' ?t)\b(?!['-])"),
        lambda match: [match[0].replace(" ", "")],
    ),
    (re.compile(rf"\b({_one_of(_TITLES)})\b\.?(?= [A-Z]| and\b)"), lambda match: _TITLES[match[1]].split("|")),
    (re.compile(r"\b(Dr|St)\b\.?"), _doctor_or_street),
    (re.compile(rf"\b({_one_of(_SHORT)})\b\.?"), lambda match: _short_form(match, _SHORT[match[1]])),
    (
        re.compile(rf"\b({_one_of(_BEFORE_A_NUMBER)})(?:\.|(?<!No))(?= \d)"),
        lambda match: (
            Unclear(["number", "no"])
            if match[1] == "No" and before(match, _SENTENCE_START)
            else [_BEFORE_A_NUMBER[match[1]]]
        ),
    ),
    (re.compile(r"\b(?=[IVX])X{0,2}(?:IX|IV|V?I{0,3})\b(?<=[IVX])"), _roman),
    *(_sign(pattern, words) for pattern, words in _SIGNS.items()),
]
