"""Which slots of a generated split are open, and what is drawn for each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.mix import apportion
from tonewright.pipeline.planning.split import Part, SplitPlan
from tonewright.pipeline.reuse.balance import Balance
from tonewright.pipeline.reuse.open_slots import OpenSlots
from tonewright.pipeline.reuse.spec_match import Match, match_with_spec
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.slot_notes import spent_attempts, stored_draw
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.slot import Draw, Slot


class Placement(NamedTuple):
    """Where a published script lies in its split, and what it counts toward."""

    slots: list[int]  # of its rows
    recipe: str
    language: str
    labels: dict[str, str]
    is_planned: bool  # a first build would fill its place
    has_planned_labels: bool


class GeneratedSlots(OpenSlots):
    """Opens the lowest free slots until the split has its size.

    New scripts go to the recipes that are furthest below their shares. A slot gets its planned labels, unless rows
    that were made under other settings have left its recipe unbalanced.
    """

    def __init__(self, version: NextVersion, split: SplitPlan, is_remade: bool) -> None:
        super().__init__(version, split, is_remade)
        self._balances = {part.name: Balance(part) for part in split.parts}
        self._unbalanced: set[str] = set()  # the recipes whose rows do not all have their planned labels
        self._rows = Counter[str]()  # that stay, by recipe
        self._open: dict[int, Draw | None] = {}  # each open slot's draw, if that is not the planned one
        self._dropped_attempts: dict[int, int] = {}
        self._has_draws = False

    def slot_of(self, rows: list[Dialogue]) -> Slot | None:
        first, part = rows[0], self.split.part_at(rows[0].slot)
        if not part or (first.recipe, len(rows)) != (part.kind, part.group_size) or first.is_imported:
            return None
        is_planned = self.is_planned(first.slot)
        return part.sampler.with_cast(part.slot_of(first), Draw.of_rows(rows)) if is_planned else None

    def is_planned(self, row_slot: int) -> bool:
        """Whether a first build would make a row with this `slot`."""
        part = self.split.part_at(row_slot)
        return part is not None and row_slot < part.first_slot + part.scripts * part.group_size

    def keep(self, rows: list[Dialogue], slot: Slot | None) -> str:
        self.count(self.placement_of(rows, slot))
        return super().keep(rows, slot)

    def placement_of(self, rows: list[Dialogue], slot: Slot | None) -> Placement:
        first, part = rows[0], self.split.part_at(rows[0].slot)
        labels = slot.labels if slot else part.labels_of(first) if part else {}
        planned = part.slot_of(first) if part and slot is None else None
        is_balanced = planned is None or (planned.language, planned.labels) == (first.language, labels)
        slots = [row.slot for row in rows]
        return Placement(slots, first.recipe, first.language, labels, self.is_planned(first.slot), is_balanced)

    def count(self, kept: Placement) -> None:
        """Note that a script stays."""
        part = self.split.part_at(kept.slots[0])
        self.taken.update(kept.slots)
        self._rows[part.name if part and part.kind == kept.recipe else kept.recipe] += len(kept.slots)
        if part:
            self._balances[part.name].add(kept.language, kept.labels)
            if not kept.has_planned_labels:
                self._unbalanced.add(part.name)

    def label_of(self, row: Dialogue) -> str:
        return ", ".join(self.split.part(row.slot).labels_of(row).values()) or "unlabelled"

    def keeps_reject(self, reject: Reject) -> bool:
        if not (part := self.split.part_at(reject.slot)):
            return reject.is_dropped or not self.is_remade
        index = part.index_of(reject)
        if reject.is_dropped:
            self._dropped_attempts[index] = max(reject.attempt, self._dropped_attempts.get(index, 0))
        if reject.is_dropped or not self.is_remade:
            return True
        draft = self.remade(index)
        if reject.slot not in self.taken and not (draft and draft.state is State.WRITTEN):
            return False
        slot = part.sampler.with_cast(self.split.slot(index), Draw.of_rows([reject]))
        return match_with_spec([reject], slot, self.version.plan) is Match.WHOLE

    def _new_drafts(self) -> Iterator[Draft]:
        journal = self.version.context.journal
        for index in self._open:
            draft = self.remade(index) or Draft(self._slot(index))
            dropped = self._dropped_attempts.get(index, 0)
            if draft.state is State.UNWRITTEN:
                draft = replace(draft, attempt=dropped + 1)
            yield replace(draft, spent_attempts=max(dropped, spent_attempts(journal, draft.slot) * self._has_draws))

    def choose(self) -> None:
        parts, self._has_draws = self.split.parts, self.version.context.journal.has_any("slot")
        # Among several recipes, the rows of a damaged shard come back first, whatever the shares say.
        lost = [self._lost(part) if len(parts) > 1 else 0 for part in parts]
        regained = [scripts * part.group_size for part, scripts in zip(parts, lost, strict=True)]
        rows = [self._rows[part.name] + more for part, more in zip(parts, regained, strict=True)]
        # Not rounded up to whole scripts, since the rows that stay may be another recipe's.
        wanted = (self.split.settings.size or 0) - len(self.taken) - sum(regained)
        new = apportion(wanted, [part.share for part in parts], [part.group_size for part in parts], rows)
        for part, again, more in zip(parts, lost, new, strict=True):
            self._open |= self._choose(part, again + more)

    def _choose(self, part: Part, scripts: int) -> dict[int, Draw | None]:
        free = (index for index in count(part.first_slot) if self.taken.isdisjoint(part.row_slots(index)))
        chosen = {index: self._paid_draw(part, index) for index in islice(free, scripts)}
        for index, draw in chosen.items():
            if part.name in self._unbalanced and not self.is_remade and draw is None:
                planned = part.sampler.slot(index)
                language, labels = self._balances[part.name].take_neediest(planned.language, planned.labels)
                chosen[index] = Draw.of_slot(part.sampler.slot(index, language, labels))
        self.version.history.add(
            self.split.name,
            {part.row_slots(index)[0]: self._is_off_plan(index, draw) for index, draw in chosen.items()},
        )
        return chosen

    def _was_published(self, part: Part, index: int) -> bool:
        """Of an open slot: whether it had a row that nobody dropped, and so lost that row to damage."""
        had_row = self.version.history.had_row(self.split.name, part.row_slots(index)[0])
        return had_row and index not in self._dropped_attempts

    def _lost(self, part: Part) -> int:
        """How many of this recipe's published scripts were in a damaged shard."""
        published = self.version.current.counts.splits.get(self.split.name, 0) if self.version.current else 0
        if self.is_remade or len(self.taken) >= published:
            return 0
        indices = range(part.first_slot, part.first_slot + self.split.size)
        return sum(self.taken.isdisjoint(part.row_slots(at)) and self._was_published(part, at) for at in indices)

    def _paid_draw(self, part: Part, index: int) -> Draw | None:
        """The draw that an earlier run already wrote a script for, as far as it still suits the spec."""
        if not self._has_draws:
            return None
        planned, balance = part.sampler.slot(index), self._balances[part.name]
        if (draw := stored_draw(self.version.context.journal, planned)) is None:
            return None
        was_published = self._was_published(part, index)
        if self.is_remade or not was_published:
            draw = draw.model_copy(update={"llm": planned.llm, "tts": planned.tts})
        if (draw.language, draw.labels) != (planned.language, planned.labels):
            if self.is_remade or not balance.offers(draw.language, draw.labels):
                return None
            if not (was_published or balance.has_room(draw.language, draw.labels)):
                return None
            self._unbalanced.add(part.name)
        balance.add(draw.language, draw.labels)
        return draw

    def _slot(self, index: int) -> Slot:
        draw = self._open[index]
        return self.split.part(index).sampler.as_drawn(index, draw) if draw else self.split.slot(index)

    def _is_off_plan(self, index: int, draw: Draw | None) -> bool:
        if draw is None:
            return False
        slot = self.split.slot(index)
        return (draw.language, draw.labels, draw.llm, draw.tts) != (slot.language, slot.labels, slot.llm, slot.tts)
