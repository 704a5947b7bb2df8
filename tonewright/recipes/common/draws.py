"""Seeded random choices. They use a hash, as `random` promises no stable sequence between Python versions."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from tonewright.schemas.base import seed_from

T = TypeVar("T")


def fraction(*seed: object) -> float:
    """A number from 0 up to, but not including, 1."""
    return seed_from(*seed) / 2**31


def pick(values: Sequence[T], *seed: object) -> T:
    return values[seed_from(*seed) % len(values)]


def pick_weighted(weights: Mapping[T, float], *seed: object) -> T:
    left = fraction(*seed) * sum(weights.values())
    for value, weight in weights.items():
        left -= weight
        if left < 0:
            return value
    return next(reversed(list(weights)))  # rounding
