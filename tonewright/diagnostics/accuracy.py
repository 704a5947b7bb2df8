"""A recogniser's error rate and a listener's confusions, on clips whose words and emotions are known."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tonewright.qc.base import EmotionPrediction
from tonewright.qc.checks.base import ClipCheck, ClipSample
from tonewright.qc.checks.words import word_faults
from tonewright.qc.text.words import WordErrors, compare_words
from tonewright.qc.verdict import Fault
from tonewright.schemas.labels import EMOTIONS
from tonewright.schemas.spec import Thresholds

_DRAWS = 1000
_CONFIDENCES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Measured:
    """One labelled clip, and each check's measurement of it by the check's name."""

    sample: ClipSample
    measurements: dict[str, Any]
    speaker: str | None = None

    @cached_property
    def words(self) -> WordErrors | None:
        heard, sample = self.measurements.get("words"), self.sample
        return compare_words(sample.text, heard.transcript, sample.language) if heard and sample.text else None

    def prediction(self, check: str = "emotion") -> EmotionPrediction | None:
        return self.measurements.get(check)

    def faults(self, checks: Iterable[ClipCheck[Any]]) -> list[Fault]:
        gating = (check for check in checks if check.gates and check.name in self.measurements)
        return [fault for check in gating for fault in check.verdict(self.measurements[check.name], self.sample).faults]


def words_by_language(clips: list[Measured]) -> dict[str, list[WordErrors]]:
    found = defaultdict(list)
    for clip in clips:
        if clip.words and clip.words.words:
            found[clip.sample.language].append(clip.words)
    return dict(sorted(found.items()))


def word_accuracy(clips: list[Measured], limits: Thresholds) -> dict[str, dict[str, Any]]:
    """By language. The interval is a 95% bootstrap over clips."""
    figures = {}
    for language, found in words_by_language(clips).items():
        counts, rng = np.array([(clip.errors, clip.words) for clip in found]), np.random.default_rng(0)
        errors, words = counts.sum(axis=0).tolist()
        draws = np.array([rng.choice(counts, len(counts)).sum(axis=0) for _ in range(_DRAWS)])
        figures[language] = {
            "clips": len(found),
            "passed": sum(not word_faults(clip, "", language, limits) for clip in found),
            "words": words,
            "errors": errors,
            "error_rate": round(errors / words, 4),
            "error_rate_ci": _interval(draws[:, 0] / draws[:, 1]),
        }
    return figures


def emotion_accuracy(clips: list[tuple[str | None, EmotionPrediction | None]]) -> dict[str, Any] | None:
    """An abstention counts against recall. A label that the listener does not know has a row but no recall."""
    pairs = [(label, heard) for label, heard in clips if label and heard]
    if not pairs:
        return None
    counts, totals = (
        Counter((label, h.emotion or "unknown") for label, h in pairs),
        Counter(label for label, _ in pairs),
    )
    known = {name for _, heard in pairs for name in heard.scores}
    labels, answers = _in_order(set(totals)), _in_order(known | {answer for _, answer in counts})
    recall = {label: counts[label, label] / totals[label] for label in labels if label in known}
    rng = np.random.default_rng(0)
    draws = [rng.binomial(totals[label], share, _DRAWS) / totals[label] for label, share in recall.items()]
    return {
        "clips": len(pairs),
        "confusion": {label: {answer: counts[label, answer] for answer in answers} for label in labels},
        "recall": {label: round(recall[label], 4) if label in recall else None for label in labels},
        "mean_recall": round(sum(recall.values()) / len(recall), 4) if recall else None,
        "mean_recall_ci": _interval(np.mean(draws, axis=0)) if recall else None,
        "confidence": confidence_table(pairs),
    }


def confidence_table(pairs: list[tuple[str, EmotionPrediction]]) -> list[dict[str, float]]:
    """For each limit, the share of the listener's answers that are right, and of its right answers that are kept."""
    answers = [(h.confidence, h.emotion == label) for label, h in pairs if label in h.scores and h.emotion]
    table = []
    for limit in _CONFIDENCES:
        sure = [right for confidence, right in answers if confidence is not None and confidence >= limit]
        if any(sure):
            kept = sum(sure) / sum(right for _, right in answers)
            table.append({"limit": limit, "precision": round(sum(sure) / len(sure), 4), "kept": round(kept, 4)})
    return table


def added_check_figures(clips: list[Measured], check: ClipCheck[Any]) -> dict[str, Any]:
    """How many clips pass a check from `qc.checks`, and the spread of each number that it measures."""
    measured = [clip for clip in clips if check.name in clip.measurements]
    values = defaultdict(list)
    for clip in measured:
        for name, value in clip.measurements[check.name]:
            if isinstance(value, int | float):
                values[name].append(float(value))
    spread = {
        name: dict(zip(("p10", "median", "p90"), np.quantile(found, [0.1, 0.5, 0.9]).round(4).tolist(), strict=True))
        for name, found in values.items()
    }
    return {"clips": len(measured), "passed": sum(not clip.faults([check]) for clip in measured), "values": spread}


def _in_order(names: set[str]) -> list[str]:
    return [name for name in EMOTIONS if name in names] + sorted(names.difference(EMOTIONS))


def _interval(draws: Any) -> list[float]:
    return [round(float(bound), 4) for bound in np.quantile(draws, [0.025, 0.975])]
