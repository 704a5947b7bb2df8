"""Limits that real speech would pass, and what a limit cannot mend."""

import math
from collections.abc import Iterable
from typing import Any

from tonewright.diagnostics.accuracy import Measured, confidence_table, words_by_language
from tonewright.schemas.spec import Thresholds

_KEPT = 0.9  # the share of true clips that each limit should pass
_PRECISION, _RIGHT_ANSWERS_KEPT = 0.9, 0.5
# A looser limit than these would pass speech that does not say its script.
_LOOSEST_RATE, _LONGEST_RUN = 0.2, 2
_FEW_CLIPS = 50


def suggested_limits(clips: list[Measured]) -> dict[str, Any]:
    """Keys for `qc`. None is tighter than its default, since a sample seldom shows that a tighter one is safe."""
    defaults, languages = Thresholds(), words_by_language(clips)
    limits: dict[str, Any] = {}
    if languages:
        limits["max_error_rate"] = {
            language: min(_LOOSEST_RATE, _covering((c.rate or 0 for c in found), defaults.error_limit(language), 2))
            for language, found in languages.items()
        }
        runs = (max(c.longest_insertion, c.longest_deletion) for found in languages.values() for c in found)
        limits["max_word_run"] = min(_LONGEST_RUN, int(_covering(runs, defaults.max_word_run, 0)))
    limits["max_silence"] = _covering((clip.sample.signal.longest_silence for clip in clips), defaults.max_silence, 1)
    labelled = [(c.sample.emotion, heard) for c in clips if c.sample.emotion and (heard := c.prediction())]
    if table := confidence_table(labelled):
        limits["min_emotion_confidence"] = _trusted_from(table) or defaults.min_emotion_confidence
    return limits


def notes(report: dict[str, Any]) -> list[str]:
    found = []
    if report["clips"] < _FEW_CLIPS:
        found.append(f"These figures rest on fewer than {_FEW_CLIPS} clips, so they are rough.")
    for language, figures in report["words"].items():
        if figures["error_rate"] > Thresholds().error_limit(language):
            found.append(
                f"The recogniser gets {figures['error_rate']:.1%} of true '{language}' speech wrong. A looser limit "
                "also passes faulty clips, so first try a larger model as `qc.asr`."
            )
    if (speaker := report["speaker"]) and (speaker["others_passed"] or 0) > 1 - _KEPT:
        found.append(
            f"The suggested `min_speaker_similarity` also passes {speaker['others_passed']:.0%} of other speakers' "
            "clips, so it catches only a very different voice."
        )
    if emotion := report["emotion"]:
        recall = emotion["recall"]
        if unknown := [label for label in recall if recall[label] is None]:
            found.append(
                f"The emotion classifier does not know {', '.join(unknown)}, so it cannot verify those labels."
            )
        if weak := [label for label in recall if recall[label] is not None and recall[label] < 0.5]:
            found.append(f"The emotion check fails most true clips of {', '.join(weak)}. Try another classifier.")
        if emotion["confidence"] and _trusted_from(emotion["confidence"]) is None:
            found.append(
                f"No confidence limit makes {_PRECISION:.0%} of the classifier's answers right and keeps "
                f"{_RIGHT_ANSWERS_KEPT:.0%} of the right ones."
            )
    return found


def _trusted_from(table: list[dict[str, float]]) -> float | None:
    return next((r["limit"] for r in table if r["precision"] >= _PRECISION and r["kept"] >= _RIGHT_ANSWERS_KEPT), None)


def _covering(values: Iterable[float], least: float, places: int) -> float:
    """The lowest round limit that passes most of the values."""
    ordered = sorted(values)
    value = ordered[math.ceil(_KEPT * len(ordered)) - 1]
    return max(least, float(math.ceil(round(value * 10**places, 6)) / 10**places))
