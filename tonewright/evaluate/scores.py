"""The scores of single items, and the figures that summarise them."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

from tonewright.evaluate.resampling import Figure, Group, Observation, difference, estimate, paired_difference
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.statistics import Statistic, mean

Facet = tuple[str, str]  # an axis that scores are broken down by, and a place on it
Statistics = Mapping[str, Statistic]  # by score; one that is not listed is a mean
Tallies = dict[str, Counter[Group]]  # by score, how many groups have each set of observations
_Outcome = tuple[tuple[tuple[str, Observation], ...], tuple[Facet, ...]]  # an item's scores and facets

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE items (id TEXT, target TEXT, grp TEXT, split TEXT, replaces TEXT, outcome INTEGER);
"""


class ScoreTable:
    """Every scored item of one system: a row's reply, or one of its responses or questions.

    The items are in a temporary database on disk. Memory holds each distinct outcome once.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._outcomes: dict[_Outcome, int] = {}  # each with its number

    def add(
        self, row: EvalRow, target: str | None, scores: Mapping[str, float | Observation], facets: Mapping[str, Any]
    ) -> None:
        places = {**facets, "split": row.split, "language": row.language, "llm": row.llm, "tts": row.tts}
        known = tuple((axis, str(place)) for axis, place in places.items() if place is not None)
        values = tuple((name, item if isinstance(item, tuple) else (item,)) for name, item in scores.items())
        outcome = self._outcomes.setdefault((values, known), len(self._outcomes))
        item = row.id, target, row.group, row.split, row.replaces, outcome
        self._database.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?)", item)

    def size(self, split: str | None = None) -> int:
        """The number of items, in all splits or in one."""
        query = "SELECT count(*) FROM items WHERE split = coalesce(?, split)"
        return int(self._database.execute(query, (split,)).fetchone()[0])

    def groups(self) -> int:
        return int(self._database.execute("SELECT count(DISTINCT grp) FROM items").fetchone()[0])

    def tallies(self) -> dict[Facet | None, Tallies]:
        """The groups of each facet, and under None those of all items. Facets and scores are in order of first use."""
        outcomes = list(self._outcomes)
        found: dict[Facet | None, Tallies] = {None: {}}
        for values, facets in outcomes:
            for facet in (None, *facets):
                found.setdefault(facet, {}).update((name, Counter()) for name, _ in values)
        for _, items in groupby(self._database.execute("SELECT grp, outcome FROM items ORDER BY grp"), itemgetter(0)):
            group: defaultdict[tuple[Facet | None, str], list[Observation]] = defaultdict(list)
            for values, facets in (outcomes[outcome] for _, outcome in items):
                for facet in (None, *facets):
                    for name, value in values:
                        group[facet, name].append(value)
            for (facet, name), observations in group.items():
                found[facet][name][tuple(sorted(observations))] += 1
        return found

    def paired_differences(
        self, other: "ScoreTable", link: Literal["id", "replaces"], split: str | None, statistics: Statistics
    ) -> tuple[int, dict[str, Figure]]:
        """Pair each item with that of `other`, in `split` if given, which has its id in the column `link`.

        Gives the number of pairs, and each score's difference over the pairs that have it, in this table's groups.
        """
        other._database.execute(f"CREATE INDEX IF NOT EXISTS by_{link} ON items ({link})")
        partners = f"SELECT outcome FROM items WHERE {link} = ? AND target IS ? AND split = coalesce(?, split)"
        ours, theirs = ([dict(values) for values, _ in table._outcomes] for table in (self, other))
        tallies = {name: Counter[tuple[Group, Group]]() for scores in ours for name in scores}
        pairs, items = 0, self._database.execute("SELECT grp, id, target, outcome FROM items ORDER BY grp")
        for _, members in groupby(items, itemgetter(0)):
            group: defaultdict[str, list[tuple[Observation, Observation]]] = defaultdict(list)
            for _, id, target, outcome in members:
                for (partner,) in other._database.execute(partners, (id, target, split)):
                    pairs += 1
                    for name in ours[outcome].keys() & theirs[partner].keys():
                        group[name].append((ours[outcome][name], theirs[partner][name]))
            for name, observations in group.items():
                first, second = zip(*observations, strict=True)
                tallies[name][tuple(sorted(first)), tuple(sorted(second))] += 1
        used = {name: groups for name, groups in tallies.items() if groups}
        return pairs, {name: paired_difference(used[name].elements(), statistics.get(name, mean)) for name in used}

    def close(self) -> None:
        self._database.close()


def summarise(tallies: dict[Facet | None, Tallies], statistics: Statistics) -> dict[str, Any]:
    """Estimate every score, overall and broken down by each facet."""
    overall, facets = _figures(tallies[None], statistics), [facet for facet in tallies if facet]
    by: dict[str, dict[str, Any]] = {axis: {} for axis, _ in facets}
    for axis, place in sorted(facets):
        members = tallies[axis, place]
        by[axis][place] = overall if members == tallies[None] else _figures(members, statistics)
    return {"scores": overall, "by": by}


def differences(one: Tallies, other: Tallies, statistics: Statistics) -> dict[str, Figure]:
    """Estimate each score's difference between two unrelated sets of items."""
    shared = (score for score in one if score in other)
    return {n: difference(one[n].elements(), other[n].elements(), statistics.get(n, mean)) for n in shared}


def _figures(tallies: Tallies, statistics: Statistics) -> dict[str, Figure]:
    return {name: estimate(groups.elements(), statistics.get(name, mean)) for name, groups in tallies.items()}
