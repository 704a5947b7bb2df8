"""Which splits may use each voice, sound or topic."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import combinations

from tonewright.pipeline.planning.separation.allocation import SHARED, Item, extend
from tonewright.schemas.promises import Promises

Keys = Callable[[str], frozenset[str]]  # two names that share a key are the same thing, at least in part


@dataclass(frozen=True)
class Offer:
    """A voice, sound or topic, and the splits that could use it."""

    name: str
    splits: frozenset[str]
    kinds: tuple[Hashable, ...] = ()  # as in `Item`


class Ownership:
    """One axis of the partition: the side that owns each name.

    The splits that do not hold the axis out are one side, `SHARED`. Each split that does is a side of its own, or
    joins others from which nothing keeps it apart. A name never changes its owner.
    """

    def __init__(self, promises: Promises, axis: str, stored: dict[str, str], keys: Keys) -> None:
        self._promises, self._axis, self._keys = promises, axis, keys
        self.is_promised = bool(promises.pairs(axis))
        self._sides: dict[str, str] = {}  # by split
        for split, axes in promises.held_out.items():
            joinable = (side for side in self._sides.values() if side and not self._any_apart(split, self._on(side)))
            self._sides[split] = next(joinable, split) if axis in axes else SHARED
        self.owners: dict[str, str] = {}  # by name, as the manifest stores it
        self._owners: defaultdict[str, set[str]] = defaultdict(set)  # by key, as are the next two
        self._users: defaultdict[str, set[str]] = defaultdict(set)
        self._offered_to: defaultdict[str, set[str]] = defaultdict(set)
        for name, owner in self._inherited(stored).items():
            self._give(name, owner)

    def pin(self, uses: Iterable[tuple[str, str]]) -> None:
        """Record that splits already use these names, as (split, name). Such a name goes to its user's side."""
        for split, name in sorted(uses, key=lambda use: (self._sides[use[0]] == SHARED, use)):
            for key in self._keys(name):
                self._users[key].add(split)
            if name not in self.owners:
                self._give(name, min(self._lookup(self._owners, name), default=self._sides[split]))

    def allocate(self, offers: list[Offer], seed: int) -> None:
        """Give every name an owner. Names that share a voice, such as a blend and its parts, go together."""
        groups = {min(offer.name for offer in group): group for group in self._linked(offers)}
        items, known = [], {}
        for name, group in groups.items():
            splits = {split for offer in group for split in offer.splits}
            items.append(Item(name, frozenset(self._sides[split] for split in splits), group[0].kinds))
            if owners := {owner for offer in group for owner in self._lookup(self._owners, offer.name)}:
                known[name] = self._sides.get(min(owners)) or min(owners)
        for name, owner in extend(known, items, seed).items():
            for offer in groups[name]:
                if offer.name not in self.owners:
                    self._give(offer.name, min(self._lookup(self._owners, offer.name), default=owner))
                for key in self._keys(offer.name):
                    self._offered_to[key] |= offer.splits

    def is_barred(self, split: str, name: str) -> bool:
        """Whether the name belongs to, or is used by, a split that this one is kept apart from."""
        owners = self._lookup(self._owners, name) - {split, *self._on(self._sides[split])}
        rivals = self._lookup(self._users, name).union(*(self._on(owner) or [owner] for owner in owners))
        return self._any_apart(split, rivals - {SHARED})

    def may_use(self, split: str, name: str) -> bool:
        """A split draws on its own side's names, and on those that no two splits kept apart both want."""
        side, owners = self._sides[split], self._lookup(self._owners, name)
        if not owners or self.is_barred(split, name):
            return False
        if owners <= {split, side, *(self._on(side) if side else ())}:
            return True
        wanting = self._lookup(self._offered_to, name)
        is_contested = any(self._any_apart(one, [other]) for one, other in combinations(wanting, 2))
        return self.is_promised and not is_contested and owners <= {SHARED, *self._sides}

    def _give(self, name: str, owner: str) -> None:
        self.owners[name] = owner
        for key in self._keys(name):
            self._owners[key].add(owner)

    def _lookup(self, by_key: dict[str, set[str]], name: str) -> set[str]:
        return {value for key in self._keys(name) for value in by_key.get(key, ())}

    def _on(self, side: str) -> list[str]:
        return [split for split, its_side in self._sides.items() if its_side == side]

    def _any_apart(self, split: str, others: Iterable[str]) -> bool:
        return any(self._promises.keeps_apart(split, other, self._axis) for other in others)

    def _inherited(self, stored: dict[str, str]) -> dict[str, str]:
        """A held-out split that was renamed, and has no rows under its old name, takes its side along."""
        gone = set(stored.values()) - {SHARED, *self._sides}
        new = {split for split, _ in self._promises.pairs(self._axis)} - set(stored.values())
        renamed = dict(zip(sorted(gone), sorted(new), strict=False))
        return {name: renamed.get(side, side) for name, side in stored.items()}

    def _linked(self, offers: list[Offer]) -> list[list[Offer]]:
        groups: dict[str, list[Offer]] = {}  # by key
        for offer in offers:
            joined = [
                *dict.fromkeys(old for key in sorted(self._keys(offer.name)) for old in groups.get(key, ())),
                offer,
            ]
            groups |= {key: joined for member in joined for key in self._keys(member.name)}
        return list({id(group): group for group in groups.values()}.values())
