"""Give each new voice, sound or topic an owner, so that every side gets a fair share of each kind."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from tonewright.schemas.base import digest

SHARED = ""  # the side of every split that does not hold the axis out


@dataclass(frozen=True)
class Item:
    """A voice, sound or topic that needs an owner."""

    name: str
    sides: frozenset[str]  # those that could use it
    kinds: tuple[Hashable, ...] = ()  # from broad to narrow, such as its gender, then its gender and age


def extend(stored: dict[str, str], items: list[Item], seed: int) -> dict[str, str]:
    """Give each new item a side: first one that lacks its kind, then two to the shared side for one to another."""
    sides, held = dict(stored), Counter[tuple[str, Hashable]]()

    def fullness(side: str, item: Item) -> tuple[object, ...]:
        counts = [held[side, kind] for kind in (*reversed(item.kinds), None)]
        share = 2 if side == SHARED else 1
        return ([count > 0 for count in counts[-2::-1]], [count / share for count in counts])

    for item in sorted(items, key=lambda item: (item.name not in stored, len(item.sides), digest(seed, item.name))):
        if item.name not in sides:
            sides[item.name] = min((fullness(side, item), side) for side in item.sides)[1]
        held.update((sides[item.name], kind) for kind in (*item.kinds, None))
    return sides
