"""The plan of one split, which has a part for each of its recipes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from tonewright.cues.bank import Sound
from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.mix import SLOTS_A_RECIPE
from tonewright.pipeline.planning.prompts import SplitPrompts
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.prompts.template import Prompt
from tonewright.recipes.base import Recipe
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.recipes import RecipeEntry
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import Split
from tonewright.schemas.step_params import PromptParams
from tonewright.sources.rows import SourceRow
from tonewright.tts.base import SpeechEngine


@dataclass(frozen=True)
class Part:
    """One recipe's part of a split. A slot is one script, and becomes `group_size` rows.

    Both a slot's `index` and a row's `slot` count from `first_slot`: the first in scripts, and the second in rows.
    """

    name: str  # unique in the split
    recipe: Recipe
    entry: RecipeEntry
    prompts: SplitPrompts
    requirements: SplitRequirements
    sampler: SlotSampler
    share: Fraction
    group_size: int
    scripts: int  # that a first build makes

    @property
    def kind(self) -> str:
        return self.entry.kind

    @property
    def first_slot(self) -> int:
        return self.sampler.first_index

    @property
    def indices(self) -> range:
        """Of the slots that a first build makes."""
        return range(self.first_slot, self.first_slot + self.scripts)

    def row_slots(self, index: int) -> range:
        """The `slot` of each row that the slot with this index makes."""
        start = self.first_slot + (index - self.first_slot) * self.group_size
        return range(start, start + self.group_size)

    def index_of(self, row: Dialogue) -> int:
        return self.first_slot + (row.slot - self.first_slot) // self.group_size

    def slot_of(self, row: Dialogue) -> Slot:
        """The planned slot at a generated row's place."""
        return self.sampler.slot(self.index_of(row))

    def labels_of(self, row: Dialogue) -> dict[str, str]:
        """The labels that a published row was written for, on the axes that this recipe has now."""
        written = (step for step in row.provenance if (step.stage, step.target) == ("llm", "script"))
        variables = step.read(PromptParams).variables if (step := next(written, None)) else {}
        return {axis: label for axis in self.sampler.labels if isinstance(label := variables.get(axis), str)}


@dataclass(frozen=True)
class SplitPlan:
    """What one split is made of. Its parts share its generators, voices, topics and sounds."""

    name: str
    settings: Split
    parts: list[Part]  # one, if it has a source
    requirements: SplitRequirements  # of all its parts
    llms: list[LanguageModel]  # those that it really calls, as for `engines`
    engines: list[SpeechEngine]
    sounds: list[Sound]
    source_rows: list[SourceRow]  # empty if it has no source, or is only copied by a resplit

    @property
    def sampler(self) -> SlotSampler:
        """The first part's sampler, for what all of them share. Only labels differ between them."""
        return self.parts[0].sampler

    @property
    def prompts(self) -> list[Prompt]:
        """Those of all its parts, as the spec names them."""
        return list({prompt.id: prompt for part in self.parts for prompt in part.prompts.by_role.values()}.values())

    @property
    def size(self) -> int:
        """The least number of rows. For one recipe it is in whole groups; in a mix the last script may pass it."""
        first, *others = self.parts
        return (self.settings.size or 0) if others else first.scripts * first.group_size

    def part_at(self, number: int) -> Part | None:
        """The part whose range has this slot's `index` or row's `slot`. None if that recipe has left the split."""
        return next((part for part in self.parts if 0 <= number - part.first_slot < SLOTS_A_RECIPE), None)

    def part(self, index: int) -> Part:
        """The part that makes the slot with this index."""
        return self.part_at(index) or self.parts[0]

    def slot(self, index: int) -> Slot:
        """As a first build plans it."""
        return self.imported_slot(index, index) if self.source_rows else self.part(index).sampler.slot(index)

    def imported_slot(self, index: int, position: int) -> Slot:
        row = self.source_rows[position]
        slot = self.sampler.slot_for_given(index, row.language, row.labels)
        return replace(slot, topic=row.topic, given=row.script, position=position, group=row.group)

    def slots(self) -> Iterator[Slot]:
        return (self.slot(index) for part in self.parts for index in part.indices)
