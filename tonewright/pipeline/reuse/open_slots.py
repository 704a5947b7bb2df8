"""The base of the two ways to tell which slots of a split are still to be made."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property

from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.stages.draft import Draft
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.slot import Slot
from tonewright.store.buffers import DiskDict


class OpenSlots(ABC):
    """One split's slots. It is shown every published row and reject, and then lists the drafts to make."""

    def __init__(self, version: NextVersion, split: SplitPlan, is_remade: bool) -> None:
        self.version, self.split, self.is_remade = version, split, is_remade
        self.taken: set[int] = set()  # the `slot` of each row that stays
        self._remade = version.resources.enter_context(closing(DiskDict[Draft]()))
        self._revisited = version.resources.enter_context(closing(DiskDict[Draft]()))
        self._revisits = 0

    @abstractmethod
    def slot_of(self, rows: list[Dialogue]) -> Slot | None:
        """The slot that the spec has for this published group, if it has one. Asked once for each group."""

    @abstractmethod
    def keeps_reject(self, reject: Reject) -> bool: ...

    @abstractmethod
    def label_of(self, row: Dialogue) -> str:
        """What the summary counts this published row under."""

    @abstractmethod
    def choose(self) -> None:
        """Decide which slots to make, once all that is published has been shown."""

    @abstractmethod
    def _new_drafts(self) -> Iterator[Draft]: ...

    @cached_property
    def any_slot(self) -> Slot:
        return self.split.slot(self.split.parts[0].first_slot)

    def keep(self, rows: list[Dialogue], slot: Slot | None) -> str:
        """Note that these rows stay, and give their label. `slot` is theirs if it is known to describe them."""
        self.taken.update(row.slot for row in rows)
        return slot.label_text if slot else self.label_of(rows[0])

    def remake(self, draft: Draft) -> None:
        """Start this draft's slot from it, rather than from nothing."""
        self._remade.put((self.split.name, draft.slot.index), draft)

    def revisit(self, draft: Draft) -> None:
        """Add a draft that only measures rows that stay."""
        self._revisited.put((self.split.name, self._revisits), draft)
        self._revisits += 1

    def drafts(self) -> Iterator[Draft]:
        yield from filter(None, (self._revisited.get((self.split.name, number)) for number in range(self._revisits)))
        yield from self._new_drafts()

    def remade(self, index: int) -> Draft | None:
        return self._remade.get((self.split.name, index)) if self.is_remade else None
