"""Find text that an LLM wrote in place of a line of dialogue, or that no assistant should learn to say."""

import re
import unicodedata
from collections.abc import Collection

from tonewright.languages.base import HAN
from tonewright.languages.content import ContentPatterns, content_patterns
from tonewright.languages.registry import ENGLISH, language_for
from tonewright.languages.zh_normalizer import simplified
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Script

REASONS = ("refusal", "ai_talk", "placeholder", "leaked_label", "cut_off", "human_life")
_QUOTES = str.maketrans("’‘“”", "''\"\"")
_TRAILS_OFF = re.compile(r"(?:\.\.+|[—–-]+)$")
_MARKS = " .,!?。\"'"


def content_fault(script: Script, language: str, human: Collection[str] = ()) -> Fault | None:
    """The first fault in a script's lines, rationales or think text. `human` names the turns that people wrote."""
    written = {target: turn for target, turn in script.turns() if target not in human}
    for target, turn in written.items():
        reason = turn.is_spoken and line_fault(turn.text, language, turn.role, script.task == "safety")
        if reason and (reason, script.task) != ("human_life", "explicit"):  # a part that the user asked for
            return Fault(reason, f"{target}: {turn.text!r}")
    notes = {f"the rationale of {target}": turn.rationale for target, turn in written.items()}
    for name, note in (notes | {"the think text": script.think if written else None}).items():
        if note and (reason := _note_fault(note, script, language)):
            return Fault(reason, f"{name}: {note!r}")
    return None


def line_fault(text: str, language: str, role: str, may_decline: bool = False) -> str | None:
    """Why one spoken line cannot be published, if it cannot. With `may_decline`, an assistant may refuse the user."""
    text, is_assistant = _plain(text), role == "assistant"
    for patterns in _patterns(language):
        declines = patterns.bare_refusal.search(text) or (is_assistant and patterns.assistant_refusal.search(text))
        if patterns.refusal.search(text) or (declines and not (is_assistant and may_decline)):
            return "refusal"
        if patterns.ai_talk.search(text):
            return "ai_talk"
        if patterns.placeholder.search(text) or patterns.filler.fullmatch(text.strip(_MARKS)):
            return "placeholder"
        if patterns.leaked_label.search(text) or _opens_with_label(text, patterns):
            return "leaked_label"
    own = content_patterns(language_for(language))
    if _is_cut_off(text, own, may_trail_off=not is_assistant):
        return "cut_off"
    return "human_life" if is_assistant and own.human_life.search(own.suggestion.sub(" ", text)) else None


def _note_fault(note: str, script: Script, language: str) -> str | None:
    """Check a rationale or think text. What it quotes from the dialogue has been checked there, or is exempt."""
    if not any(map(str.isalnum, note)):
        return "placeholder"
    note = _plain(note)
    for _, turn in script.turns():
        note = note.replace(_plain(turn.text), " ") if turn.text else note
    sentences = [sentence.strip(_MARKS) for sentence in re.split(r"[.!?。]", note)]
    for patterns in _patterns(language):
        if patterns.placeholder.search(note) or any(map(patterns.filler.fullmatch, sentences)):
            return "placeholder"
        if patterns.refusal.search(note):
            return "refusal"
    return None


def _opens_with_label(text: str, patterns: ContentPatterns) -> bool:
    """Whether nothing but label words come before a colon or a spaced dash, as in "Warm reply: ..."."""
    head = re.match(r"([^:]{1,30}?)(?::(?!\d)| - )", text)
    if head is None or not any(map(str.isalpha, head[1])):
        return False
    return re.fullmatch(rf"(?:(?:{patterns.label.pattern})[ ,]*)+", head[1], re.IGNORECASE) is not None


def _is_cut_off(text: str, patterns: ContentPatterns, may_trail_off: bool) -> bool:
    if _TRAILS_OFF.search(text):
        return not may_trail_off and bool(patterns.never_last.search(_TRAILS_OFF.sub("", text).rstrip()))
    if text.endswith((",", ":", ";", "、")):
        return True
    return bool(patterns.never_last.search(text.rstrip(".。")) or patterns.unfinished.search(text))


def _patterns(language: str) -> list[ContentPatterns]:
    """English too, since an LLM refuses and leaves placeholders in English whatever it was asked to write."""
    return [content_patterns(language_for(code)) for code in dict.fromkeys((language, ENGLISH.code))]


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).split())
    return simplified(text) if HAN.search(text) else text
