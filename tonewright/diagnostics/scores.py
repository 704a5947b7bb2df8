"""How the speaker and quality checks score clips of real people, and the limits that those clips would pass."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from tonewright.diagnostics.accuracy import Measured
from tonewright.qc.speaker.embeddings import similarity, unpack

Scored = tuple[str | None, float]  # a clip's emotion, and its score


def with_references(clips: list[Measured]) -> list[Measured]:
    """Give each clip its similarity to one clip of its speaker, a neutral one if there is any, as a build would."""
    references = _references(clips)

    def compared(clip: Measured) -> Measured:
        match, reference = clip.measurements.get("speaker"), references.get(clip.speaker or "")
        if not (match and match.embedding and reference) or reference.sample.sha256 == clip.sample.sha256:
            return clip
        found = similarity(match.embedding, reference.measurements["speaker"].embedding)
        match = match.model_copy(update={"similarity": found, "reference": clip.speaker})
        return replace(clip, measurements=clip.measurements | {"speaker": match})

    return [compared(clip) for clip in clips]


def speaker_figures(clips: list[Measured]) -> dict[str, Any] | None:
    """Figures for clips that went through `with_references`. None unless some speaker has two clips."""
    matches = [(clip, clip.measurements.get("speaker")) for clip in clips]
    matches = [(clip, match) for clip, match in matches if match and match.similarity is not None]
    if not matches:
        return None
    references = _references(clips)
    vectors = np.stack([unpack(clip.measurements["speaker"].embedding) for clip in references.values()])
    names = np.array(list(references))
    others = np.concatenate([(vectors @ unpack(m.embedding))[names != clip.speaker] for clip, m in matches if m])
    own = [(clip.sample.emotion, match.similarity) for clip, match in matches if match]
    figures = _figures(own, places=2) | {"speakers": len(names)}
    return figures | {
        "others_passed": round(float(np.mean(others >= figures["limit"])), 4) if len(others) else None,
        "equal_error_rate": equal_error_rate([score for _, score in own], others) if len(others) else None,
    }


def quality_figures(clips: list[Measured]) -> dict[str, Any] | None:
    scored = [(c.sample.emotion, c.measurements["quality"].overall) for c in clips if "quality" in c.measurements]
    return _figures(scored, places=1) | {"limit": max(1.0, _figures(scored, places=1)["limit"])} if scored else None


def equal_error_rate(same: Iterable[float], different: Iterable[float]) -> float:
    """The error rate at the limit that rejects as large a share of true pairs as it accepts of false ones."""
    true, false = np.sort(list(same)), np.sort(list(different))
    limits = np.concatenate([true, false])
    rejected, accepted = np.searchsorted(true, limits) / len(true), 1 - np.searchsorted(false, limits) / len(false)
    at = np.argmin(np.abs(rejected - accepted))
    return round(float(rejected[at] + accepted[at]) / 2, 4)


def _references(clips: list[Measured]) -> dict[str, Measured]:
    usable = [clip for clip in clips if (match := clip.measurements.get("speaker")) and match.embedding]
    best_last = sorted(usable, key=lambda c: (c.sample.emotion in ("neutral", None), c.sample.signal.speech_seconds))
    return {clip.speaker: clip for clip in best_last if clip.speaker}


def _figures(scored: list[Scored], places: int) -> dict[str, Any]:
    """The spread by emotion, and a limit that passes nine clips in ten of every emotion, so that it starves none."""
    groups = defaultdict(list)
    for emotion, score in scored:
        groups[emotion or "unlabelled"].append(score)
    by_emotion = {}
    for emotion, scores in sorted(groups.items()):
        low, median, high = np.quantile(scores, [0.1, 0.5, 0.9]).round(3).tolist()
        by_emotion[emotion] = {"clips": len(scores), "p10": low, "median": median, "p90": high}
    lowest = min(sorted(scores)[len(scores) // 10] for scores in groups.values())
    limit = max(0.0, math.floor(round(lowest * 10**places, 6)) / 10**places)
    return {"clips": len(scored), "by_emotion": by_emotion, "limit": limit}
