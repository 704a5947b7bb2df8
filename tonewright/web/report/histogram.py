"""Counts in bins with round edges, for the page to draw as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import floor, log10

import numpy as np

_MOST_BINS = 12


@dataclass(frozen=True)
class Histogram:
    """One or more named series of counts over the same labelled bins."""

    labels: list[str]
    series: dict[str, list[int]]

    @property
    def totals(self) -> list[int]:
        return [sum(column) for column in zip(*self.series.values(), strict=True)]

    @property
    def top_share(self) -> float:
        """The largest share of one series that lies in one bin."""
        return max((max(counts) / sum(counts) for counts in self.series.values() if any(counts)), default=1)

    def shares_of(self, name: str) -> list[float]:
        """Each bin's share that this series makes up."""
        return [count / (total or 1) for count, total in zip(self.series[name], self.totals, strict=True)]


def histogram(series: Mapping[str, Sequence[float]], edges: Sequence[float], labels: Sequence[str] = ()) -> Histogram:
    """Count each series into bins. A bin includes its lower edge, and the last has no upper edge."""
    counts = {
        name: np.bincount(np.searchsorted(edges[1:], values, "right"), minlength=len(edges)).tolist()
        for name, values in series.items()
    }
    return Histogram(list(labels) or [*(f"{edge:g}" for edge in edges[:-1]), f"{edges[-1]:g}+"], counts)


def whole_ranges(edges: Sequence[float]) -> list[str]:
    """Labels for bins of whole numbers."""
    closed = [f"{low:g}" if high - low == 1 else f"{low:g}–{high - 1:g}" for low, high in pairwise(edges)]
    return [*closed, f"{edges[-1]:g}+"]


def round_edges(values: Sequence[float], finest: float, most: int = _MOST_BINS) -> list[float]:
    """Edges that cover all but the top hundredth, so that one outlier cannot flatten the rest."""
    low, high = float(min(values)), float(np.quantile(values, 0.99))
    rough = max(finest, (high - low) / (most - 1))
    width = next(step for factor in (1, 2, 5, 10) if (step := factor * 10 ** floor(log10(rough))) >= rough)
    return [round(at * width, 6) for at in range(floor(low / width), floor(high / width) + 1)]
