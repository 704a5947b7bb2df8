"""Checks on one script, before any of it is spoken."""

import re
import threading
import unicodedata
from functools import cache
from itertools import combinations
from typing import Any

from tonewright.qc.gate import Fault
from tonewright.qc.similarity import NEAR, folded, similarity
from tonewright.qc.words import tokens
from tonewright.schemas.dialogue import Script

MAX_WORDS = 120
_SURE = 20.0  # the lead, in log likelihood, that another language needs
_LOADING = threading.Lock()

_PATTERNS = {
    "control_token": re.compile(r"<[^<>]*>|<\||\|>|\{\{|\}\}"),
    "stage_direction": re.compile(
        r"[\[\]()*【】（）]|^\s*(user|assistant|speaker|person|query|reply|response|ai|[ab])\s*\d*\s*:", re.IGNORECASE
    ),
    "unspeakable": re.compile(r"https?:|www\.|\w@\w|[_#|\\^~`{}<>=@]|([^\W\d])\1{4}|(?<!\d)[:;]-?[DPp]\b"),
}
_SPEAKABLE_SYMBOLS = "$£€¥+°"


def screen_script(script: Script, language: str, prompt_text: str = "") -> Fault | None:
    """The first fault, if any. Duplicates of other scripts are decided elsewhere, in one place."""
    spoken = {target: turn.text for target, turn in script.turns() if turn.role != "tool"}
    for target, text in spoken.items():
        if reason := _line_fault(text, language):
            return Fault(reason, f"{target}: {text!r}")
    if _reads_as_foreign(" ".join(spoken.values()), language):
        return Fault("wrong_language", f"the script is not in '{language}': {script.query.text!r}")
    for (first, one), (second, other) in combinations(spoken.items(), 2):
        if similarity(one, other) >= NEAR:
            return Fault("repeated_turn", f"{first} and {second} say nearly the same: {other!r}")
    for example in re.findall(r'"((?:[^"\\]|\\.){20,})"', prompt_text):
        if similarity(script.query.text, example) >= NEAR:
            return Fault("copied_example", f"the query repeats the prompt's {example!r}")
    return None


def _line_fault(text: str, language: str) -> str | None:
    for reason, pattern in _PATTERNS.items():
        if pattern.search(text):
            return reason
    if any((unicodedata.category(c)[0] in "CS" and c not in _SPEAKABLE_SYMBOLS) or c == "\ufe0f" for c in text):
        return "unspeakable"
    words = len(tokens(text, language))
    if words == 0:
        return "no_words"
    if words > MAX_WORDS:
        return "too_long"
    foreign_letters = language == "en" and any(c.isalpha() and "LATIN" not in unicodedata.name(c, "") for c in text)
    return "wrong_language" if foreign_letters or _reads_as_foreign(text, language) else None


def _reads_as_foreign(text: str, language: str) -> bool:
    """Only when the identifier is sure: on a few words it often guesses wrongly."""
    with _LOADING:  # or every thread of the first batches would load a copy of its own
        identifier = _identifier()
    scores = dict(identifier.rank(folded(text)))
    return len(text) >= 20 and bool(max(scores.values()) - scores[language] > _SURE)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
