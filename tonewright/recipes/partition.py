"""Deal voices or topics to the sides that must not share them."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from tonewright.schemas.base import digest

SHARED = ""  # the side of every split that does not hold the axis out


@dataclass(frozen=True)
class Item:
    name: str
    sides: frozenset[str]  # those that could use it
    kind: Hashable = None  # each kind, such as a gender, is spread over the sides


def extend(stored: dict[str, str], items: list[Item], seed: int) -> dict[str, str]:
    """Give each new item a side, two to the shared one for each one to another. None ever moves."""
    sides = dict(stored)
    of_kind = Counter((sides[item.name], item.kind) for item in items if item.name in sides)
    in_all = Counter(sides[item.name] for item in items if item.name in sides)
    for item in sorted(items, key=lambda item: (len(item.sides), digest(seed, item.name))):
        if item.name not in sides:
            fullness = {
                side: (of_kind[side, item.kind] / (2 if side == SHARED else 1), in_all[side]) for side in item.sides
            }
            side = sides[item.name] = min(sorted(fullness), key=fullness.__getitem__)
            of_kind[side, item.kind] += 1
            in_all[side] += 1
    return sides
