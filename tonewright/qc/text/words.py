"""Align a script with its transcript, and count the differences that could be heard."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

import jiwer

from tonewright.languages.base import Language, Phrase
from tonewright.languages.forms import folded
from tonewright.languages.registry import language_for
from tonewright.qc.text.readings import Token, closest_readings, respelled
from tonewright.schemas.dialogue import Record

_NOTE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】|(?<![A-Za-z*])\*[^*]+\*(?![A-Za-z*])")
_LONGEST_NOTE = 6  # words
# In a script, round brackets and asterisks hold words to be spoken, unless they name a sound or a pause.
_SOUND = r"(?:pause|sigh|laugh|chuckle|cough|sob|sniff|sniffle|sneeze|yawn|gasp)(?:e?s|b?ing|ter)?|叹气|笑声?|咳嗽|停顿"
_DIRECTION = re.compile(rf"\[[^\]]*\]|<[^>]*>|[(*【](?:\w+ )?(?:{_SOUND})(?: \w+ly)?[)*】]", re.IGNORECASE)
_MARKUP = re.compile(r"^\s*language \w+<asr_text>|<[^>]*>")  # Qwen3-ASR starts with the first

Span = tuple[int, int]


class WordErrors(Record):
    """A script's length in tokens, and the transcript's errors.

    `changed_key_words` counts the places where a number, a yes or a no differs, and `repeats` those where a word of
    the script was heard twice.
    """

    words: int
    errors: int
    longest_insertion: int
    longest_deletion: int
    changed_key_words: int = 0
    repeats: int = 0

    @property
    def rate(self) -> float | None:
        """None for a script with no words, which would otherwise score as perfect."""
        return self.errors / self.words if self.words else None


@dataclass(frozen=True)
class Alignment:
    """The error counts, and the characters of the script and the transcript, as they were given, that were counted.

    Spans are in order and do not overlap. A written form such as "$5.50" is marked whole.
    """

    counts: WordErrors
    script_errors: tuple[Span, ...]
    transcript_errors: tuple[Span, ...]
    stretches: tuple[tuple[Span, Span], ...]  # each run of errors in both texts; an empty span marks only its place


def tokens(text: str, language: str) -> list[str]:
    """The words of a script as they are said, in lower case; in Chinese and Japanese, the characters."""
    phrases = _phrases(_blanked(_DIRECTION, folded(text)[0]), language_for(language), (), False)
    return [token for phrase in phrases for token in phrase.readings[0]]


def has_words(text: str, language: str) -> bool:
    """Whether a script has more than punctuation and fillers such as "hmm"."""
    phrases = _phrases(_blanked(_DIRECTION, folded(text)[0]), language_for(language), (), False)
    return any(phrase.readings[0] and not phrase.is_filler for phrase in phrases)


def mentions(text: str, part: str, language: str) -> bool:
    """Whether every word of `part` is in the text, however either writes its numbers."""
    whole, wanted = (_phrases(folded(one)[0], language_for(language), (), True) for one in (text, part))
    said = {token for phrase in whole for reading in phrase.readings for token in reading}
    return all(any(said.issuperset(reading) for reading in phrase.readings) for phrase in wanted)


def compare_words(
    script: str, transcript: str, language: str, pronunciations: Mapping[str, str] | None = None
) -> WordErrors:
    """The counts of `align_words`."""
    return align_words(script, transcript, language, pronunciations).counts


def align_words(
    script: str, transcript: str, language: str, pronunciations: Mapping[str, str] | None = None
) -> Alignment:
    """Find the words that would be pronounced differently. A taught name matches its spelling and its respelling."""
    rules, taught = language_for(language), tuple((pronunciations or {}).items())
    (ours, our_positions), (theirs, their_positions) = folded(script), folded(transcript)
    ours = _blanked(_DIRECTION, ours)
    script_phrases, heard_phrases = _phrases(ours, rules, taught, False), _heard(theirs, rules, taught)
    wanted, heard = closest_readings(script_phrases, heard_phrases, rules)
    if _texts(wanted) != _texts(heard):
        heard = respelled(wanted, heard, rules, lambda token: rules.is_name(ours, token.phrase))
    counts = dict.fromkeys(WordErrors.model_fields, 0) | {"words": len(wanted)}
    missed: list[Token] = []
    added: list[Token] = []
    stretches = []
    for in_script, in_transcript in _differences(wanted, heard):
        missing, extra = wanted[in_script], heard[in_transcript]
        counts["errors"] += max(len(missing), len(extra))
        counts["longest_insertion"] = max(counts["longest_insertion"], len(extra) - len(missing))
        counts["longest_deletion"] = max(counts["longest_deletion"], len(missing) - len(extra))
        counts["changed_key_words"] += _key_meanings(missing, rules) != _key_meanings(extra, rules)
        neighbours = _texts(wanted[max(0, in_script.start - 1) : in_script.stop + 1])
        counts["repeats"] += not missing and len(extra) == 1 and extra[0].text in neighbours
        missed += missing
        added += extra
        stretches.append((_extent(wanted, in_script, our_positions), _extent(heard, in_transcript, their_positions)))
    return Alignment(
        WordErrors(**counts), _spans(missed, our_positions), _spans(added, their_positions), tuple(stretches)
    )


@lru_cache(4096)  # each script is split several times
def _phrases(text: str, rules: Language, taught: tuple[tuple[str, str], ...], is_heard: bool) -> tuple[Phrase, ...]:
    forms = rules.written_forms(text, dict(taught))
    if is_heard and not forms:
        return _phrases(text, rules, taught, False)
    if is_heard:
        forms = [replace(f, readings=(*f.readings, *rules.other_readings(text[f.start : f.end]))) for f in forms]
    return tuple(rules.phrases(text, forms))


def _heard(transcript: str, rules: Language, taught: tuple[tuple[str, str], ...]) -> list[Phrase]:
    """A short note of a sound, such as "(rain falling)", is one phrase that may not have been spoken at all."""
    transcript = _blanked(_MARKUP, transcript)
    phrases = list(_phrases(transcript, rules, taught, True))
    for note in _NOTE.finditer(transcript):
        inside = [at for at, phrase in enumerate(phrases) if note.start() <= phrase.start and phrase.end <= note.end()]
        words = tuple(token for at in inside for token in phrases[at].readings[0])
        if inside and len(words) <= _LONGEST_NOTE:
            phrases[inside[0] : inside[-1] + 1] = [Phrase(*note.span(), ((), words))]
    return phrases


def _differences(wanted: list[Token], heard: list[Token]) -> Iterator[tuple[slice, slice]]:
    """Each unbroken stretch of errors, as jiwer aligns the two."""
    if _texts(wanted) == _texts(heard):
        return
    (chunks,) = jiwer.process_words(" ".join(_texts(wanted)), " ".join(_texts(heard))).alignments
    for is_equal, group in groupby(chunks, lambda chunk: chunk.type == "equal"):
        if not is_equal:
            first, last = (stretch := list(group))[0], stretch[-1]
            yield slice(first.ref_start_idx, last.ref_end_idx), slice(first.hyp_start_idx, last.hyp_end_idx)


def _key_meanings(some: list[Token], rules: Language) -> list[str]:
    return [meaning for token in some if (meaning := rules.key_meaning(token.text))]


def _spans(some: list[Token], positions: Sequence[int]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for token in some:
        start = positions[token.phrase.start]
        end = max(positions[token.phrase.end], positions[token.phrase.end - 1] + 1)
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return tuple(spans)


def _extent(some: list[Token], part: slice, positions: Sequence[int]) -> Span:
    if spans := _spans(some[part], positions):
        return spans[0][0], spans[-1][1]
    place = positions[some[part.start - 1].phrase.end] if part.start else 0
    return place, place


def _texts(some: list[Token]) -> list[str]:
    return [token.text for token in some]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)
