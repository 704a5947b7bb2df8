"""The plan of one split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tonewright.cues.bank import Sound
from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.prompts import SplitPrompts
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.recipes.base import Recipe
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import Split
from tonewright.schemas.step_params import PromptParams
from tonewright.sources.rows import SourceRow
from tonewright.tts.base import SpeechEngine


@dataclass(frozen=True)
class SplitPlan:
    """What one split is made of, and its slots. A slot is one script, and becomes `group_size` rows."""

    name: str
    settings: Split
    recipe: Recipe
    requirements: SplitRequirements
    sampler: SlotSampler
    prompts: SplitPrompts
    llms: list[LanguageModel]  # those that it really calls, as for `engines`
    engines: list[SpeechEngine]
    sounds: list[Sound]
    source_rows: list[SourceRow]  # empty if it has no source, or is only copied by a resplit

    @property
    def group_size(self) -> int:
        return 1 if self.settings.source else self.recipe.group_size

    @property
    def size(self) -> int:
        """In rows, rounded up to whole groups. For a source, the rows taken from it."""
        size = self.settings.size or len(self.source_rows)
        return size + -size % self.group_size

    def slot(self, index: int) -> Slot:
        """As a first build plans it."""
        return self.imported_slot(index, index) if self.source_rows else self.sampler.slot(index)

    def imported_slot(self, index: int, position: int) -> Slot:
        row = self.source_rows[position]
        slot = self.sampler.slot_for_given(index, row.language, row.labels)
        return replace(slot, topic=row.topic, given=row.script, position=position, group=row.group)

    def slots(self) -> Iterator[Slot]:
        return map(self.slot, range(self.size // self.group_size))

    def slot_of(self, row: Dialogue) -> Slot:
        """The planned slot at a generated row's place."""
        return self.sampler.slot(row.slot // self.group_size)

    def labels_of(self, row: Dialogue) -> dict[str, str]:
        """The labels that a published row was written for, on the axes that the spec has now."""
        written = (step for step in row.provenance if (step.stage, step.target) == ("llm", "script"))
        variables = step.read(PromptParams).variables if (step := next(written, None)) else {}
        return {axis: label for axis in self.sampler.labels if isinstance(label := variables.get(axis), str)}
