"""A turn's script and transcript, with the errors that the ASR check counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from tonewright.languages.registry import language_for
from tonewright.qc.text.words import Span, align_words
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.step_params import WordParams

_LONGEST_ALIGNED = 10_000  # characters
Parts = list[tuple[str, bool]]  # the pieces of a text, each with whether it was counted as an error


@dataclass(frozen=True)
class MarkedErrors:
    """Both texts as they are stored. `counts` is None if the stored errors cannot be found again, so none is marked."""

    script: Parts
    transcript: Parts
    measure: str  # WER or CER
    unit: str
    counts: tuple[int, int] | None  # errors, and the script's length


def marked_errors(row: Dialogue, target: str, turn: Turn) -> MarkedErrors | None:
    """None for a turn with no errors. A row from an earlier release may have been counted by other rules."""
    if not turn.error_rate or turn.transcript is None:
        return None
    unit = language_for(row.language).unit
    measure = "WER" if unit == "words" else "CER"
    if max(len(turn.text), len(turn.transcript)) <= _LONGEST_ALIGNED:
        found = align_words(turn.text, turn.transcript, row.language, _pronunciations(row, target))
        if isclose(found.counts.rate or 0, turn.error_rate, abs_tol=1e-4):
            script, heard = _parts(turn.text, found.script_errors), _parts(turn.transcript, found.transcript_errors)
            return MarkedErrors(script, heard, measure, unit, (found.counts.errors, found.counts.words))
    return MarkedErrors([(turn.text, False)], [(turn.transcript, False)], measure, unit, None)


def _pronunciations(row: Dialogue, target: str) -> dict[str, str]:
    steps = [step for step in row.provenance if (step.stage, step.target) == ("asr", target)]
    try:
        return steps[-1].read(WordParams).pronunciations if steps else {}
    except ValueError:
        return {}


def _parts(text: str, spans: Sequence[Span]) -> Parts:
    parts, done = [], 0
    for start, end in spans:
        parts += [(text[done:start], False), (text[start:end], True)]
        done = end
    return [part for part in [*parts, (text[done:], False)] if part[0]]
