"""Seeded random choices. They use a hash, as `random` promises no stable sequence between Python versions."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from tonewright.schemas.base import seed_from
from tonewright.schemas.slot import Slot

T = TypeVar("T")


def fraction(*seed: object) -> float:
    """A number from 0 up to, but not including, 1."""
    return seed_from(*seed) / 2**31


def pick(values: Sequence[T], *seed: object) -> T:
    return values[seed_from(*seed) % len(values)]


def pick_weighted(weights: Mapping[T, float], *seed: object) -> T:
    return _at_share(weights, fraction(*seed))


@dataclass(frozen=True)
class Draws:
    """The draws of one attempt at one slot. Each has a name, and draws with different names are independent."""

    key: str

    @classmethod
    def of(cls, slot: Slot, attempt: int) -> Self:
        # With the split and the index, as a few of 200,000 slots share their 31-bit seed.
        return cls(f"{slot.seed}/{slot.split}/{slot.index}/{attempt}")

    def within(self, part: object) -> "Draws":
        """Separate draws for one part of the row, such as a turn."""
        return Draws(f"{self.key}/{part}")

    def fraction(self, name: str) -> float:
        """A number between 0 and 1, and never either."""
        return (int.from_bytes(hashlib.sha256(f"{self.key}/{name}".encode()).digest()[:6]) + 0.5) / 2**48

    def chance(self, name: str, probability: float) -> bool:
        return self.fraction(name) < probability

    def between(self, name: str, least: int, most: int) -> int:
        return self.pick(name, range(least, most + 1))

    def pick(self, name: str, values: Sequence[T]) -> T:
        return values[int(self.fraction(name) * len(values))]

    def weighted(self, name: str, weights: Mapping[T, float]) -> T:
        return _at_share(weights, self.fraction(name))


def _at_share(weights: Mapping[T, float], share: float) -> T:
    left = share * sum(weights.values())
    for value, weight in weights.items():
        left -= weight
        if left < 0:
            return value
    return next(reversed(list(weights)))  # rounding
