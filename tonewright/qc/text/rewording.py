"""What a rewording should change, and whether it still says what the rest of its script relies on."""

import re
from collections.abc import Iterator

from tonewright.languages.content import content_patterns
from tonewright.languages.registry import language_for
from tonewright.qc.text.words import align_words, tokens
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Script, Turn

_NAME = re.compile(r"[A-Z][a-z]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")


def words_to_keep(script: Script, target: str, language: str) -> list[str]:
    """The turn's content words that dependent text uses too, and its numbers if another turn answers it."""
    used = _content_words(" ".join(_dependent_text(script, target)), language)
    is_answered = any(_later_turns(script, target))
    own = _content_words(dict(script.turns())[target].text, language)
    number = language_for(language).key_meaning
    return [word for stem, word in own.items() if stem in used or (is_answered and number(word))]


def misheard_words(turn: Turn, language: str) -> list[str]:
    """The stretches of a failed turn that its last take's transcript differs in, as they are written."""
    if turn.transcript is None:
        return []
    stretches = align_words(turn.text, turn.transcript, language).stretches
    return [turn.text[start:end] for (start, end), _ in stretches if start < end]


def rewording_fault(script: Script, target: str, text: str, language: str) -> Fault | None:
    """Why `text` cannot replace the turn's words, if it cannot.

    An answer may refer to a fact in other words, so a turn that is answered also keeps half of its content words.
    """
    old, new = (_content_words(line, language) for line in (dict(script.turns())[target].text, text))
    if lost := [word for word in words_to_keep(script, target, language) if _stem(word) not in new]:
        return Fault("lost_words", f"{target} no longer says {', '.join(lost)}, which later text relies on: {text!r}")
    if any(_later_turns(script, target)) and 2 * len(old.keys() & new.keys()) < len(old):
        return Fault("lost_words", f"{target} changed too much for the turns that answer it: {text!r}")
    return None


def lost_name_fault(script: Script, target: str, text: str, language: str) -> Fault | None:
    """Check only capitalised names and numbers in digits, for a prompt that asks for other words throughout."""
    old, later = dict(script.turns())[target].text, " ".join(_dependent_text(script, target))
    shared = set(_NAME.findall(old)) & set(_NAME.findall(later))
    names, new = _content_words(" ".join(sorted(shared)), language), _content_words(text, language)
    lost = ", ".join(word for stem, word in names.items() if stem not in new)
    return (
        Fault("lost_words", f"{target} no longer says {lost}, which later text relies on: {text!r}") if lost else None
    )


def _later_turns(script: Script, target: str) -> Iterator[str]:
    """Graded replies are alternatives, so none of them follows another."""
    turns = dict(script.turns())
    if turns[target].grade is None:
        for turn in list(turns.values())[list(turns).index(target) + 1 :]:
            yield f"{turn.text} {turn.tool_calls or ''}"


def _dependent_text(script: Script, target: str) -> Iterator[str]:
    yield from _later_turns(script, target)
    is_alternative = dict(script.turns())[target].grade is not None
    yield from (turn.rationale or "" for at, turn in script.turns() if at == target or not is_alternative)
    yield script.think or ""
    for question in script.questions:
        yield f"{question.question} {question.choices[question.answer]}"


def _content_words(text: str, language: str) -> dict[str, str]:
    """Each word that may carry a fact, by its stem. A Chinese character counts as a word."""
    ignored = content_patterns(language_for(language)).function_words
    words = (token.partition("'")[0] for token in tokens(text, language) if not token.endswith("n't"))
    return {_stem(word): word for word in words if word and word not in ignored}


def _stem(word: str) -> str:
    return _ENDING.sub("", word)
