"""Error rates, durations, and what the word check did to the length of lines."""

from collections import defaultdict
from statistics import fmean, median
from typing import Any

from tonewright.audit.database import Database
from tonewright.languages.registry import language_for
from tonewright.qc.checks.words import WordCheck
from tonewright.schemas.manifest import Manifest
from tonewright.schemas.spec import Thresholds
from tonewright.web.report.histogram import histogram, round_edges, whole_ranges

_PERCENT_EDGES = (0, 1e-9, 5, 10, 15, 20, 30, 50)
_PERCENT_LABELS = ["0", "<5", "5–10", "10–15", "15–20", "20–30", "30–50", "50+"]
_LENGTH_BINS = 8

_TAKES = f"""SELECT language, words, errors, outcome IN {WordCheck.reasons} FROM heard
    WHERE stage = 'asr' AND NOT is_repeat AND words > 0 AND errors IS NOT NULL"""
# A reject's other lines passed, or were never spoken.
_LINES = f"""SELECT language, words, reason IS NOT NULL FROM heard WHERE stage = 'asr' AND is_last AND words > 0
    AND (reason IS NULL OR (reason IN {WordCheck.reasons} AND outcome IN {WordCheck.reasons}))"""


def error_rates(database: Database) -> dict[str, Any] | None:
    series: dict[str, list[float]] = {"passed": [], "failed": []}
    for _, words, errors, failed in database.sql(_TAKES).fetchall():
        series["failed" if failed else "passed"].append(100 * errors / words)
    if not any(series.values()):
        return None
    plot = histogram(series, _PERCENT_EDGES, _PERCENT_LABELS)
    return {"plot": plot, "takes": sum(plot.totals), "failed": len(series["failed"])}


def durations(database: Database) -> dict[str, Any] | None:
    series: dict[str, list[float]] = {"user": [], "assistant": []}
    query = "SELECT role, duration FROM turns WHERE isfinite(duration) AND role <> 'tool'"
    for role, seconds in database.sql(query).fetchall():
        series[role].append(seconds)
    if not (every := [*series["user"], *series["assistant"]]):
        return None
    return {"plot": histogram(series, round_edges(every, 0.5)), "clips": len(every), "median": median(every)}


def length_effects(database: Database, manifest: Manifest) -> list[dict[str, Any]]:
    """One a language, since each has its own limit and its own unit."""
    takes: defaultdict[str, dict[str, list[int]]] = defaultdict(lambda: {"passed": [], "failed": []})
    lines: defaultdict[str, dict[str, list[int]]] = defaultdict(lambda: {"accepted": [], "rejected": []})
    for language, words, _, failed in database.sql(_TAKES).fetchall():
        takes[language]["failed" if failed else "passed"].append(words)
    for language, words, rejected in database.sql(_LINES).fetchall():
        lines[language]["rejected" if rejected else "accepted"].append(words)
    effects = []
    for language, lengths in sorted(takes.items()):
        edges = round_edges([*lengths["passed"], *lengths["failed"]], 1, _LENGTH_BINS)
        effects.append(
            {
                "language": language,
                "unit": language_for(language).unit,
                "limit": _limit(manifest, language),
                "lines": histogram(lines[language], edges, whole_ranges(edges)),
                "means": {name: fmean(words) for name, words in lines[language].items() if words},
                "takes": histogram(lengths, edges, whole_ranges(edges)),
            }
        )
    return effects


def _limit(manifest: Manifest, language: str) -> float:
    from_spec = Thresholds.model_construct(max_error_rate=manifest.spec["qc"]["max_error_rate"])
    return from_spec.error_limit(language)
