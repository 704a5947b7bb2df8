"""Each statistic takes the distinct items, one a row, and how often each occurs in each of several samples.

It gives one value a sample, or NaN where it is undefined, so that a bootstrap is a few matrix products.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Statistic = Callable[[Array, Array], Array]

NOT_RATED = -1  # among items that hold the rank of each rater's answer


def mean(items: Array, counts: Array) -> Array:
    return _ratio(counts @ items[:, 0], counts.sum(axis=1))


def mean_of_classes(items: Array, counts: Array) -> Array:
    """Items are (value, class). Every class that occurs weighs the same."""
    means = np.array([mean(items, counts * (items[:, 1] == label)) for label in np.unique(items[:, 1])])
    return _ratio(np.nansum(means, axis=0), np.isfinite(means).sum(axis=0))


def quadratic_kappa(items: Array, counts: Array) -> Array:
    """Cohen's kappa of (first, second) scores, a disagreement weighing the square of their difference."""
    first, second = (items - items[0, 0]).T
    size = counts.sum(axis=1)
    by_chance = size * (counts @ (first**2 + second**2)) - 2 * (counts @ first) * (counts @ second)
    return 1 - _ratio(size * (counts @ (first - second) ** 2), by_chance)


def plain_kappa(items: Array, counts: Array) -> Array:
    """Cohen's kappa of (first, second) labels that have no order."""
    first, second = items.T
    size = counts.sum(axis=1)
    matches = sum((counts @ (first == label)) * (counts @ (second == label)) for label in np.unique(items))
    return 1 - _ratio(size * (counts @ (first != second)), size**2 - matches)


def ordinal_alpha(items: Array, counts: Array) -> Array:
    """Krippendorff's alpha. His ordinal distance is the squared difference of two answers' mean ranks."""
    tallies = _tallies(items)
    raters, totals = tallies.sum(axis=1), counts @ tallies
    size, ranks = totals.sum(axis=1), totals.cumsum(axis=1) - totals / 2
    ranks -= size[:, None] / 2  # about their mean, which keeps the squares small
    within = (raters * (ranks**2 @ tallies.T) - (ranks @ tallies.T) ** 2) / (raters - 1)
    return 1 - _ratio((size - 1) * (counts * within).sum(axis=1), size * (totals * ranks**2).sum(axis=1))


def nominal_alpha(items: Array, counts: Array) -> Array:
    tallies = _tallies(items)
    raters, totals = tallies.sum(axis=1), counts @ tallies
    size, within = totals.sum(axis=1), (raters**2 - (tallies**2).sum(axis=1)) / (raters - 1)
    return 1 - _ratio((size - 1) * (counts @ within), size**2 - (totals**2).sum(axis=1))


def _tallies(items: Array) -> Array:
    """How many raters gave each item each answer. Every item has two or more."""
    return np.array([(items == answer).sum(axis=1) for answer in np.unique(items[items != NOT_RATED])], float).T


def _ratio(above: Array, below: Array) -> Array:
    ratio: Array = np.divide(above, below, out=np.full(len(above), np.nan), where=below > 1e-9)
    return ratio
