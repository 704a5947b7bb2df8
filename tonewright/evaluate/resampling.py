"""Intervals and tests that resample whole groups, since items that share a script are not independent."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tonewright.evaluate.statistics import Array, Statistic

Observation = tuple[float, ...]
Group = Sequence[Observation]
Figure = dict[str, Any]

DRAWS = 2000
_CELLS_AT_ONCE = 2_000_000


def estimate(groups: Iterable[Group], statistic: Statistic) -> Figure:
    """Return a statistic with its 95% bootstrap interval."""
    sample = _Sample(((group,) for group in groups), statistic)
    return _figure(sample.value(), sample.bootstrap(seed=0)[0]) | {"n": sample.size, "groups": sample.groups}


def difference(first: Iterable[Group], second: Iterable[Group], statistic: Statistic) -> Figure:
    """Return the first statistic minus the second, with an interval, where the two share no group."""
    one, other = (_Sample(((group,) for group in groups), statistic) for groups in (first, second))
    draws = one.bootstrap(seed=0)[0] - other.bootstrap(seed=1)[0]
    return _figure(one.value() - other.value(), draws) | {"of": [rounded(one.value()), rounded(other.value())]}


def paired_difference(pairs: Iterable[tuple[Group, Group]], statistic: Statistic) -> Figure:
    """Return the first statistic minus the second.

    The two-sided p-value comes from swapping the sides of groups at random.
    """
    sample = _Sample(pairs, statistic)
    one, other = sample.value(0), sample.value(1)
    swapped = np.abs(np.subtract(*sample.swaps()))
    swapped = swapped[np.isfinite(swapped)]
    p_value = (1 + np.sum(swapped >= abs(one - other) - 1e-9)) / (1 + len(swapped))
    return _figure(one - other, np.subtract(*sample.bootstrap(seed=0))) | {
        "of": [rounded(one), rounded(other)],
        "p_value": rounded(p_value) if np.isfinite(one - other) else None,
        "groups": sample.groups,
    }


def rounded(value: float) -> float | None:
    return round(float(value), 6) + 0.0 if np.isfinite(value) else None


def _figure(value: float, draws: Array) -> Figure:
    defined = draws[np.isfinite(draws)]
    usable = np.isfinite(value) and len(defined) >= DRAWS / 2
    return {"value": rounded(value), "ci": list(map(rounded, np.percentile(defined, [2.5, 97.5]))) if usable else None}


class _Sample:
    """Groups of observations, with one side or two.

    Identical groups are stored once with a count, which bounds the work of resampling.
    """

    def __init__(self, groups: Iterable[tuple[Group, ...]], statistic: Statistic) -> None:
        # Sorted, so that the order of a file's rows cannot move an interval.
        alike = sorted(Counter(tuple(tuple(sorted(side)) for side in group) for group in groups).items())
        items = sorted({item for group, _ in alike for side in group for item in side})
        column = {item: number for number, item in enumerate(items)}
        self._statistic = statistic
        self._items = np.array(items, float)
        self._copies = np.array([copies for _, copies in alike])
        self._sides = []
        for side in zip(*(group for group, _ in alike), strict=True):
            cells = np.array([(row, column[item]) for row, held in enumerate(side) for item in held])
            self._sides.append(csr_array((np.ones(len(cells)), tuple(cells.T)), shape=(len(alike), len(items))))
        self.groups = int(self._copies.sum())
        self.size = int((self._copies @ self._sides[0]).sum())

    def value(self, side: int = 0) -> float:
        return float(self._statistic(self._items, self._copies[None] @ self._sides[side])[0])

    def bootstrap(self, seed: int) -> Array:
        """Return each side's statistic in each draw, or NaN if there is only one group."""
        if self.groups < 2:
            return np.full((len(self._sides), DRAWS), np.nan)
        rng, shares = np.random.default_rng(seed), self._copies / self.groups
        draws = (rng.multinomial(self.groups, shares, size) for size in self._batches())
        return np.hstack([[self._statistic(self._items, drawn @ side) for side in self._sides] for drawn in draws])

    def swaps(self) -> Array:
        rng, values = np.random.default_rng(0), []
        for size in self._batches():
            swapped = rng.binomial(self._copies, 0.5, (size, len(self._copies)))
            mixed = [(self._copies - swapped) @ a + swapped @ b for a, b in (self._sides, self._sides[::-1])]
            values.append([self._statistic(self._items, counts) for counts in mixed])
        return np.hstack(values)

    def _batches(self) -> Iterator[int]:
        step = max(1, _CELLS_AT_ONCE // max(self._sides[0].shape))
        return (min(step, DRAWS - done) for done in range(0, DRAWS, step))
