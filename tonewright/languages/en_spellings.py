"""Where an English script and its transcript spell one sound in two ways, give them one spelling.

The lists are fixed. Asking eSpeak what sounds alike would forgive the very words that it makes an engine mispronounce.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jiwer

_AFTER_NUMBER = r"(?:(?<=\d)|(?<=\d[ -]))"
_AFTER_DEGREES = r"(?:(?<=°)|(?<=° )|(?<=degree )|(?<=degrees ))"
# A short form, and each way to read it out.
_SHORT_FORMS = (
    ("°", "degrees?"),
    (rf"{_AFTER_DEGREES}c\b", "celsius|centigrade"),
    (rf"{_AFTER_DEGREES}f\b", "fahrenheit"),
    (r"(?<=\d)[-–](?=\d)", "to"),
    (r"\bvs\b", "versus"),
    (r"\betc\b", "et ?cetera"),
    *(
        (rf"{_AFTER_NUMBER}(?:{unit})\b", name)
        for unit, name in {
            "km/h|kph": "kilomet(?:er|re)s? (?:per|an) hour",
            "mph": "miles? (?:per|an) hour",
            "kms?": "kilomet(?:er|re)s?",
            "cm": "centimet(?:er|re)s?",
            "mm": "millimet(?:er|re)s?",
            "ft": "foot|feet",
            "kgs?": "kilograms?|kilos?",
            "mg": "milligrams?",
            "lbs?": "pounds?",
            "oz": "ounces?",
            "ml": "millilit(?:er|re)s?",
            "hrs?": "hours?",
            "mins?": "minutes?",
            "secs?": "seconds?",
            "gb": "gigabytes?",
            "mb": "megabytes?",
        }.items()
    ),
)
_FULL_FORM = re.compile("|".join(f"({full})" for _, full in _SHORT_FORMS))
_WORD = re.compile(
    "|".join(f"({short})" for short, _ in _SHORT_FORMS)
    + rf"|\b(?:{'|'.join(full for _, full in _SHORT_FORMS)})\b(?!')|\d+'?s\b|[^\W\d_]+(?:'[^\W\d_]+)*",
    re.IGNORECASE,
)
_CONTRACTION = re.compile(r"\b([A-Za-z]+)'([sd])\b")


class _Word(NamedTuple):
    span: tuple[int, int]
    text: str
    sound: str | None  # None for a short form, which has several
    key: str  # what a short form and all its readings share


def spelled_alike(script: str, transcript: str) -> tuple[str, str]:
    """A short form is written out as the other text has it. Of two homophones, the script's stays."""
    texts = _expanded(script, transcript), _expanded(transcript, script)
    ours, theirs = (list(map(_word, _WORD.finditer(text))) for text in texts)
    in_script: dict[tuple[int, int], str] = {}
    in_transcript: dict[tuple[int, int], str] = {}
    our_keys, their_keys = (" ".join(word.key for word in words) for words in (ours, theirs))
    (chunks,) = jiwer.process_words(our_keys, their_keys).alignments
    for chunk in (chunk for chunk in chunks if chunk.type == "equal"):
        pairs = ours[chunk.ref_start_idx : chunk.ref_end_idx], theirs[chunk.hyp_start_idx : chunk.hyp_end_idx]
        for one, other in zip(*pairs, strict=True):
            if one.text.lower() == other.text.lower():
                continue
            if one.sound is None:
                in_script[one.span] = f" {other.text} "
            elif other.sound in (None, one.sound):  # "foot" and "feet" share a key, but are two words
                in_transcript[other.span] = f" {one.text} "
    return _replaced(texts[0], in_script), _replaced(texts[1], in_transcript)


def _expanded(text: str, other: str) -> str:
    """The normaliser reads 's as "is" and 'd as "would", which may also be "has" and "had". 28C may be degrees."""
    if re.search("°|degree", other, re.IGNORECASE):
        text = re.sub(r"(?<=\d)(?=[CF]\b)", "°", text)

    def choose(match: re.Match[str]) -> str:
        full = f"{match[1]} ha{match[2]}"
        has_full, has_short = (re.search(rf"\b{words}\b", other, re.IGNORECASE) for words in (full, match[0]))
        return full if has_full and not has_short else match[0]

    return _CONTRACTION.sub(choose, text)


def _word(match: re.Match[str]) -> _Word:
    if match.lastindex:
        return _Word(match.span(), match[0], None, str(match.lastindex))
    sound = _sound(match[0].lower())
    reading = _FULL_FORM.fullmatch(sound)
    return _Word(match.span(), match[0], sound, str(reading.lastindex) if reading else "".join(sound.split()))


def _sound(word: str) -> str:
    """An apostrophe before an s is not heard: "city's" is "cities", and "boss's" is "bosses"."""
    if word in _homophones() or not re.fullmatch(r"\w{2,}'s", word):
        return _homophones().get(word, word)
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|z|ch|sh)$", r"\1e", word[:-2])) + "s"
    return _homophones().get(plural, plural)


def _replaced(text: str, changes: dict[tuple[int, int], str]) -> str:
    for (start, end), spelling in reversed(changes.items()):
        text = text[:start] + spelling + text[end:]
    return text


@cache
def _homophones() -> dict[str, str]:
    lines = Path(__file__).with_name("en_homophones.txt").read_text(encoding="utf-8").splitlines()
    groups = [group.split("/") for line in lines if not line.startswith("#") for group in line.split()]
    return {word: group[0] for group in groups for word in group}
