"""Checks on one script, before any of it is spoken."""

import re
import threading
import unicodedata
from collections.abc import Collection
from functools import cache
from itertools import combinations
from typing import Any

from tonewright.languages.registry import language_for
from tonewright.qc.text.similarity import NEAR, normalize_text, similarity
from tonewright.qc.text.words import has_words, tokens
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Script, Turn

MAX_WORDS = 120
_MIN_LEAD = 20.0  # the lead, in log likelihood, that another language needs
_LOADING = threading.Lock()

_PATTERNS = {
    "control_token": re.compile(r"<[^<>]*>|<\||\|>|\{\{|\}\}"),
    "stage_direction": re.compile(
        r"[\[\]()*【】（）]|^\s*(user|assistant|speaker|person|query|reply|response|ai|[ab]|用户|助手|回复)"
        r"\s*\d*\s*[:：]",
        re.IGNORECASE,
    ),
    "unspeakable": re.compile(r"https?:|www\.|\w@\w|[_#|\\^~`{}<>=@]|([^\W\d])\1{4}|(?<!\d)[:;]-?[DPp]\b"),
}
_SPEAKABLE_SYMBOLS = "$£€¥+°￥℃～"


def screen_script(script: Script, language: str, prompt_text: str = "", human: Collection[str] = ()) -> Fault | None:
    """The first fault, if any. Duplicates of other scripts are decided elsewhere, in one place.

    `human` names the turns that people wrote: they may repeat each other, and a recorded one needs only words.
    """
    spoken = {target: turn for target, turn in script.turns() if turn.is_spoken}
    for target, turn in spoken.items():
        if target in human and turn.sha256:
            reason = None if tokens(turn.text, language) else "no_words"
        else:
            reason = _line_fault(turn.text, language)
        if reason:
            return Fault(reason, f"{target}: {turn.text!r}")
    if _reads_as_foreign(" ".join(turn.text for target, turn in spoken.items() if target not in human), language):
        return Fault("wrong_language", f"the script is not in '{language}': {script.query.text!r}")
    for (first, one), (second, other) in combinations(spoken.items(), 2):
        meant = {first, second} <= set(human) or (script.variant == "delivery" and _differ_in_delivery(one, other))
        if not meant and similarity(one.text, other.text) >= NEAR:
            return Fault("repeated_turn", f"{first} and {second} say nearly the same: {other.text!r}")
    for example in re.findall(r'"((?:[^"\\]|\\.){8,})"', prompt_text):
        if similarity(script.query.text, example) >= NEAR:
            return Fault("copied_example", f"the query repeats the prompt's {example!r}")
    return None


def _differ_in_delivery(one: Turn, other: Turn) -> bool:
    deliveries = {(turn.emotion, turn.rate, turn.volume) for turn in (one, other)}
    return bool(one.grade and other.grade) and one.text == other.text and len(deliveries) == 2


def _line_fault(text: str, language: str) -> str | None:
    for reason, pattern in _PATTERNS.items():
        if pattern.search(text):
            return reason
    if any((unicodedata.category(c)[0] in "CS" and c not in _SPEAKABLE_SYMBOLS) or c == "\ufe0f" for c in set(text)):
        return "unspeakable"
    rules = language_for(language)
    if not rules.is_plainly_within(text, MAX_WORDS):
        words = len(tokens(text, language))
        if not has_words(text, language):
            return "no_words"
        if words > MAX_WORDS:
            return "too_long"
    return "wrong_language" if rules.in_another_script(text) or _reads_as_foreign(text, language) else None


def _reads_as_foreign(text: str, language: str) -> bool:
    """Whether the identifier is sure that the text is in another language. On a few words it often guesses wrongly."""
    if len(text) < 20 or not language_for(language).is_identifiable:
        return False
    with _LOADING:  # or every thread of the first batches would load a copy of its own
        identifier = _identifier()
    if identifier.classify(normalize_text(text))[0] == language:  # quicker than ranking them all
        return False
    scores = dict(identifier.rank(normalize_text(text)))
    return language in scores and bool(max(scores.values()) - scores[language] > _MIN_LEAD)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
