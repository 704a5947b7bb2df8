"""Which slots of a generated split are open, and what is drawn for each."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.reuse.balance import Balance
from tonewright.pipeline.reuse.open_slots import OpenSlots
from tonewright.pipeline.reuse.recheck import Match, match_with_spec
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.slot_notes import spent_attempts, stored_draw
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.slot import Draw, Slot


class GeneratedSlots(OpenSlots):
    """Opens the lowest free slots until the split has its size.

    A slot gets its planned labels, unless rows that were made under other settings have left the split unbalanced.
    """

    def __init__(self, version: NextVersion, split: SplitPlan, is_remade: bool) -> None:
        super().__init__(version, split, is_remade)
        self._balance, self._is_as_planned = Balance(split), True
        self._open: dict[int, Draw | None] = {}  # each open slot's draw, if that is not the planned one
        self._dropped_attempts: dict[int, int] = {}
        self._has_draws = version.context.journal.has_any("slot")

    def slot_of(self, rows: list[Dialogue]) -> Slot | None:
        first, split = rows[0], self.split
        fits = first.recipe == split.recipe.settings.kind and len(rows) == split.group_size and not first.is_imported
        return (
            split.sampler.with_cast(split.slot_of(first), Draw.of_rows(rows))
            if fits and first.slot < split.size
            else None
        )

    def keep(self, rows: list[Dialogue], slot: Slot | None) -> str:
        labels = slot.labels if slot else self.split.labels_of(rows[0])
        self._balance.add(rows[0].language, labels)
        if slot is None and self._is_as_planned:
            planned = self.split.slot_of(rows[0])
            self._is_as_planned = (planned.language, planned.labels) == (rows[0].language, labels)
        return super().keep(rows, slot)

    def label_of(self, row: Dialogue) -> str:
        return ", ".join(self.split.labels_of(row).values()) or "unlabelled"

    def keeps_reject(self, reject: Reject) -> bool:
        index = reject.slot // self.split.group_size
        if reject.is_dropped:
            self._dropped_attempts[index] = max(reject.attempt, self._dropped_attempts.get(index, 0))
        if reject.is_dropped or not self.is_remade:
            return True
        draft = self.remade(index)
        if reject.slot not in self.taken and not (draft and draft.state is State.WRITTEN):
            return False
        slot = self.split.sampler.with_cast(self.split.slot(index), Draw.of_rows([reject]))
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
        split, size = self.split, self.split.group_size
        free = (index for index in count() if self.taken.isdisjoint(range(index * size, (index + 1) * size)))
        indices = islice(free, max(0, math.ceil((split.size - len(self.taken)) / size)))
        chosen = {index: self._paid_draw(index) for index in indices}
        for index, draw in chosen.items():
            if not self._is_as_planned and not self.is_remade and draw is None:
                planned = split.slot(index)
                language, labels = self._balance.take_neediest(planned.language, planned.labels)
                chosen[index] = Draw.of_slot(split.sampler.slot(index, language, labels))
        self.version.history.add(
            split.name, {index * size: self._is_off_plan(index, draw) for index, draw in chosen.items()}
        )
        self._open = chosen

    def _paid_draw(self, index: int) -> Draw | None:
        """The draw that an earlier run already wrote a script for, as far as it still suits the spec."""
        if not self._has_draws:
            return None
        planned, current = self.split.slot(index), self.version.current
        if (draw := stored_draw(self.version.context.journal, planned)) is None:
            return None
        # A slot inside the published size that is open though nobody dropped its row lost that row to damage.
        published = current.sizes.get(self.split.name, 0) if current else 0
        was_published = index * self.split.group_size < published and index not in self._dropped_attempts
        if self.is_remade or not was_published:
            draw = draw.model_copy(update={"llm": planned.llm, "tts": planned.tts})
        if (draw.language, draw.labels) != (planned.language, planned.labels):
            if self.is_remade or not self._balance.offers(draw.language, draw.labels):
                return None
            if not (was_published or self._balance.has_room(draw.language, draw.labels)):
                return None
            self._is_as_planned = False
        self._balance.add(draw.language, draw.labels)
        return draw

    def _slot(self, index: int) -> Slot:
        draw = self._open[index]
        return self.split.sampler.as_drawn(index, draw) if draw else self.split.slot(index)

    def _is_off_plan(self, index: int, draw: Draw | None) -> bool:
        if draw is None:
            return False
        slot = self.split.slot(index)
        return (draw.language, draw.labels, draw.llm, draw.tts) != (slot.language, slot.labels, slot.llm, slot.tts)
