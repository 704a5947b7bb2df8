"""What each item scored, and the figures that sum those marks up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from tonewright.evaluate.resampling import Figure, Group, Item, difference, estimate, paired_difference
from tonewright.evaluate.rows import Row
from tonewright.evaluate.statistics import Statistic, mean

Facets = tuple[tuple[str, str], ...]  # the axes that a score is broken down by, and the place on each
Statistics = Mapping[str, Statistic]  # by score; one that is not listed is a mean


class Score(NamedTuple):
    score: str
    item: Item
    facets: Facets


@dataclass(frozen=True, slots=True)
class Marked:
    """One item of one row: the row's reply, or one of its responses or questions."""

    id: str
    target: str | None
    group: str
    split: str
    replaces: str | None
    marks: tuple[Score, ...]


class Sheet:
    """Equal marks are kept once, so a large split costs little more than its ids."""

    def __init__(self) -> None:
        self.entries: list[Marked] = []
        self._seen: dict[tuple[Score, ...], tuple[Score, ...]] = {}

    def add(self, row: Row, target: str | None, scores: Mapping[str, float | Item], facets: Mapping[str, Any]) -> None:
        places = {**facets, "split": row.split, "language": row.language, "llm": row.llm, "tts": row.tts}
        known = tuple((axis, str(place)) for axis, place in places.items() if place is not None)
        marks = tuple(Score(name, item if isinstance(item, tuple) else (item,), known) for name, item in scores.items())
        kept = self._seen.setdefault(marks, marks)
        self.entries.append(Marked(row.id, target, row.group, row.split, row.replaces, kept))


def summarise(entries: list[Marked], statistics: Statistics) -> dict[str, Any]:
    """Every score, overall and by each axis."""
    slices: defaultdict[tuple[str, str], list[Marked]] = defaultdict(list)
    for entry in entries:
        for facet in entry.marks[0].facets if entry.marks else ():
            slices[facet].append(entry)
    overall = _figures(entries, statistics)
    by: dict[str, dict[str, Any]] = {axis: {} for axis, _ in slices}
    for (axis, place), members in sorted(slices.items(), key=lambda pair: pair[0]):
        by[axis][place] = overall if len(members) == len(entries) else _figures(members, statistics)
    return {"scores": overall, "by": by}


def differences(first: list[Marked], second: list[Marked], statistics: Statistics) -> dict[str, Figure]:
    one, other = _grouped(first), _grouped(second)
    shared = (score for score in one if score in other)
    return {name: difference(one[name].values(), other[name].values(), statistics.get(name, mean)) for name in shared}


def paired_differences(pairs: Iterable[tuple[Marked, Marked]], statistics: Statistics) -> dict[str, Figure]:
    """A score counts only where both sides have it. A pair lies in the group of its first."""
    scores: defaultdict[str, defaultdict[str, tuple[Group, Group]]] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for first, second in pairs:
        others = {mark.score: mark.item for mark in second.marks}
        for mark in first.marks:
            if mark.score in others:
                one, other = scores[mark.score][first.group]
                one.append(mark.item)
                other.append(others[mark.score])
    return {name: paired_difference(groups.values(), statistics.get(name, mean)) for name, groups in scores.items()}


def _figures(entries: list[Marked], statistics: Statistics) -> dict[str, Figure]:
    return {name: estimate(groups.values(), statistics.get(name, mean)) for name, groups in _grouped(entries).items()}


def _grouped(entries: list[Marked]) -> dict[str, dict[str, Group]]:
    scores: defaultdict[str, dict[str, Group]] = defaultdict(dict)
    for entry in entries:
        for mark in entry.marks:
            scores[mark.score].setdefault(entry.group, []).append(mark.item)
    return dict(scores)
