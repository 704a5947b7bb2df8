"""The scores of single items, and the figures that summarise them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tonewright.evaluate.resampling import Figure, Group, Observation, difference, estimate, paired_difference
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.statistics import Statistic, mean

Facets = tuple[tuple[str, str], ...]  # the axes that a score is broken down by, and the place on each
Statistics = Mapping[str, Statistic]  # by score; one that is not listed is a mean


@dataclass(frozen=True, slots=True)
class ScoredItem:
    """The scores of one item of one row: the row's reply, or one of its responses or questions."""

    id: str
    target: str | None
    group: str
    split: str
    replaces: str | None
    scores: tuple[tuple[str, Observation], ...]
    facets: Facets


class ScoreTable:
    """Every scored item of one system. Equal scores share one object, so a large split costs little memory."""

    def __init__(self) -> None:
        self.entries: list[ScoredItem] = []
        self._seen: dict[Any, Any] = {}

    def add(
        self, row: EvalRow, target: str | None, scores: Mapping[str, float | Observation], facets: Mapping[str, Any]
    ) -> None:
        places = {**facets, "split": row.split, "language": row.language, "llm": row.llm, "tts": row.tts}
        known = tuple((axis, str(place)) for axis, place in places.items() if place is not None)
        values = tuple((name, item if isinstance(item, tuple) else (item,)) for name, item in scores.items())
        values, known = self._seen.setdefault((values, known), (values, known))
        self.entries.append(ScoredItem(row.id, target, row.group, row.split, row.replaces, values, known))


def summarise(entries: list[ScoredItem], statistics: Statistics) -> dict[str, Any]:
    """Estimate every score, overall and broken down by each facet."""
    slices: defaultdict[tuple[str, str], list[ScoredItem]] = defaultdict(list)
    for entry in entries:
        for facet in entry.facets:
            slices[facet].append(entry)
    overall = _figures(entries, statistics)
    by: dict[str, dict[str, Any]] = {axis: {} for axis, _ in slices}
    for (axis, place), members in sorted(slices.items(), key=lambda pair: pair[0]):
        by[axis][place] = overall if len(members) == len(entries) else _figures(members, statistics)
    return {"scores": overall, "by": by}


def differences(first: list[ScoredItem], second: list[ScoredItem], statistics: Statistics) -> dict[str, Figure]:
    """Estimate each score's difference between two unrelated sets of items."""
    one, other = _grouped(first), _grouped(second)
    shared = (score for score in one if score in other)
    return {name: difference(one[name].values(), other[name].values(), statistics.get(name, mean)) for name in shared}


def paired_differences(pairs: Iterable[tuple[ScoredItem, ScoredItem]], statistics: Statistics) -> dict[str, Figure]:
    """Estimate each score's difference over the pairs that have it on both sides, grouped as the first side is."""
    scores: defaultdict[str, defaultdict[str, tuple[Group, Group]]] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for first, second in pairs:
        others = dict(second.scores)
        for name, value in first.scores:
            if name in others:
                one, other = scores[name][first.group]
                one.append(value)
                other.append(others[name])
    return {name: paired_difference(groups.values(), statistics.get(name, mean)) for name, groups in scores.items()}


def _figures(entries: list[ScoredItem], statistics: Statistics) -> dict[str, Figure]:
    return {name: estimate(groups.values(), statistics.get(name, mean)) for name, groups in _grouped(entries).items()}


def _grouped(entries: list[ScoredItem]) -> dict[str, dict[str, Group]]:
    scores: defaultdict[str, dict[str, Group]] = defaultdict(dict)
    for entry in entries:
        for name, value in entry.scores:
            scores[name].setdefault(entry.group, []).append(value)
    return dict(scores)
