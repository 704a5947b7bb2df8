"""Respell the English words that eSpeak would misread: homographs, by their context, and some letters."""

import re
from collections.abc import Callable

from tonewright.languages.base import UnclearReading
from tonewright.languages.forms import after, before

_ADVERB = r"(?:(?:not|never|just|already|also|even|ever|really|finally|actually|only|still|all|always|\w+ly) )*(?:re-)?"
_ASKED = r"(?:(?:I|you|we|they|s?he) )?"  # the subject of a question
_MODAL = r"\b(?:to|can|cannot|could|will|would|should|must|might|may|do|does|did|please|let's|let \w+)|n't|'ll"
_VERB_NEXT = rf"(?:{_MODAL}) {_ASKED}{_ADVERB}"
_PERFECT = rf"(?:\b(?:have|has|had|having|was|were|been|be|is|are|well)(?:n't)?|'ve|'s)[ -]{_ASKED}{_ADVERB}"
_FEELING = rf"(?:\b(?:feel|feels|felt|feeling|am|is|was|are|be|so|more|quite|pretty)|'m|'re) {_ADVERB}"
_WELLING_UP = r" up\b(?! (?:the|my|his|her|your|that|a)\b)"
_SUBJECT = rf"(?:{_VERB_NEXT}|\b(?:I|you|we|they) {_ADVERB})"
_DETERMINER = r"\b(?:an?|the|my|your|his|her|our|their|every|single|no|another) "
_OBJECT = r" (?:it|them|me|you|him|her|us|the|an?|my|your|his|our|their|this|that|up|down|off|out)\b"
_PAST = re.compile(
    r"(?i)\b(?:yesterday|ago|earlier|last (?:night|week|month|year|time|\w+day)|this morning|was|were|had|did|didn't"
    r"|felt|thought|said|went|got|saw|made|took|knew|sat|couldn't|(?!need|feed|tired|bored|stressed)\w{2,}[^e\W]ed)\b"
)
_HABIT = re.compile(r"(?i)\b(?:every|each|usually|often|always|sometimes|whenever|these days|nowadays|a lot|daily)\b")


def _read(match: re.Match[str]) -> str | None:
    if before(match, _PERFECT):
        return "red"
    if before(match, rf"{_VERB_NEXT}|(?:^|[.!?,] ){_ADVERB}|\b(?:a|good|easy|long|quick|great|me|'d rather) "):
        return "reed"
    if before(match, r"\b(?:an?|another) (?:\w+[ -])?") and after(match, r"\W*$|[,.!?;]| (?:and|for|but|if|too)\b"):
        return "reed"  # the noun
    if before(match, rf"\b(?:s?he|it|(?-i:(?!We |You |They )[A-Z][a-z]+)) {_ADVERB}|\b(?:just|already|once|finally) "):
        return "red"
    if after(match, " my mind"):
        return "red"
    sentence = re.split("[.!?]", match.string[: match.start()])[-1] + re.split("[.!?]", match.string[match.end() :])[0]
    is_past, is_habit = bool(_PAST.search(sentence)), bool(_HABIT.search(sentence))
    if before(match, r"\b(?:and|or) ") and re.search(r"(?i)\b(?:to|can|could|'ll|will|maybe|try|should)\b", sentence):
        is_habit = True
    if is_past != is_habit:
        return "red" if is_past else "reed"
    if not is_past and before(match, rf"\b(?:if|when|while|before|as|until) \w+ {_ADVERB}"):
        return "reed"
    if not is_past and before(match, r"\b(?:I|we) ") and after(match, r" (?:your|that|about|it|somewhere|an?|the)\b"):
        return "red"
    raise UnclearReading(match[0])


def _choice(this: str, lead: str, tail: str, otherwise: str | None = None) -> Callable[[re.Match[str]], str | None]:
    """One respelling after `lead` or before `tail`, and else the other. None leaves the word to eSpeak."""
    return lambda match: this if (lead and before(match, lead)) or (tail and after(match, tail)) else otherwise


def _tear(match: re.Match[str]) -> str:
    is_crying = after(match, _WELLING_UP) and not before(match, r"\b(?:it|them) ")
    is_ripping = before(match, rf"{_SUBJECT}|wear and |\b(?:muscle|ligament|ACL|meniscus|cuff) ") or after(
        match, _OBJECT
    )
    return "tair" if is_ripping and not is_crying else "teer"


def _close(match: re.Match[str]) -> str | None:
    if before(match, rf"(?:\b(?:is|are|was|were|how|so|too|very|be|been)(?:n't)?|'re|'m) {_ASKED}{_ADVERB}"):
        return None
    return "kloze" if before(match, _SUBJECT) or after(match, r" (?:it|them|the|my|your|his|our|their)\b") else None


def _letter_a(match: re.Match[str]) -> str | None:
    is_letter = before(match, r"(?-i:[a-z]) |(?-i:\b[B-HJ-Z]) ") and not after(match, r"(?-i: [A-Z][a-z]| [A-Z]{2})")
    return "eigh" if is_letter or after(match, r"(?-i: [B-HJ-Z]\b(?!-))") else None


_NUMBER_OR_CLOCK = r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|o'clock) "
_WORDS: dict[str, Callable[[re.Match[str]], str | None]] = {
    "read": _read,
    "tear": _tear,
    "tears": _choice("tairs", r"\b(?:it|s?he) (?:just |really )?", r" (?:me|us|you|it) (?:up|apart|down)"),
    "tearing": _choice("teering", "", _WELLING_UP, "tairing"),
    "wind": _choice("wined", _VERB_NEXT, r" (?:down|up)\b"),
    "winds": _choice("wineds", "", r" (?:down|up|me up|through)\b"),
    "wound": _choice("wownd", r"\btightly ", r" (?:up|down|around|me up)\b"),
    "close": _close,
    "lead": _choice("led", r"\b(?:like|of) ", r" (?:pipe|paint|poisoning|weight|balloon|level|pencil)"),
    "bow": _choice("bough", rf"{_SUBJECT}|\bt(?:ake|akes|ook|aking) an? ", r" (?:down|out|to)\b"),
    "bass": _choice("basss", r"\b(?:sea|striped|caught an?) ", r" fishing"),
    "resume": _choice("rez-oo-may", rf"{_DETERMINER}(?:(?:new|old|updated|whole) )?", ""),
    "live": _choice("liv", _SUBJECT, r" (?:with|alone|near|without|here|there)\b"),
    "lives": _choice("livs", r"\b(?:s?he|who|mom|dad|\w+ther|sister|son|daughter|friend|still|now) ", ""),
    "dove": _choice("dohv", r"\b(?:I|we|s?he|they|you) ", r" (?:in|into|right)\b"),
    "content": _choice("kun-tent", _FEELING, ""),
}  # fmt: skip
_WORD = re.compile(rf"(?i)(?<![\w'])(?:{'|'.join(_WORDS)})(?![\w'])")
# eSpeak reads these as words.
_INITIALISMS = {
    "ICU": "I C U",
    "ER": "E R",
    "IV": "I V",
    "IVF": "I V F",
    "IEP": "I E P",
    "UTI": "U T I",
    "AA": "eigh eigh",
}


def respell_homographs(text: str, same_sound: Callable[[str, str], bool]) -> str:
    """Raises UnclearReading for a "read" whose tense nothing shows.

    A word stays as it is where eSpeak already reads it rightly, as `same_sound` tells of two whole texts.
    """
    for match in reversed(list(_WORD.finditer(text))):
        if spelling := _WORDS[match[0].lower()](match):
            changed = text[: match.start()] + spelling + text[match.end() :]
            text = text if same_sound(text, changed) else changed
    text = re.sub(r"(?<![\w'-])A(?![\w'.-])", lambda match: _letter_a(match) or "A", text)
    text = re.sub(rf"\b({'|'.join(_INITIALISMS)})\b", lambda match: _INITIALISMS[match[0]], text)
    return re.sub(rf"({_NUMBER_OR_CLOCK})(?:([AP])M\b|(?i:([ap])\.m\b)(?:\.(?= [a-z]|[,;?!]))?)", _half_of_day, text)


def _half_of_day(match: re.Match[str]) -> str:
    return match[1] + ("eigh em" if (match[2] or match[3]) in "Aa" else "pee em")
