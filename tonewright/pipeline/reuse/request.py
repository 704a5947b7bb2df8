"""The request to build a spec's dataset: what is published already shapes the plan, and then stays."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.pins import pinned_prompts
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage, check_published
from tonewright.pipeline.reuse.published import PublishedRows
from tonewright.pipeline.stages.draft import Draft
from tonewright.schemas.base import suggest
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import read_manifest


@dataclass(frozen=True)
class SpecBuild:
    """Bring the dataset in `folder` up to a spec. Only the splits in `remake` may lose or change rows."""

    file: SpecFile
    folder: Path
    remake: tuple[str, ...] = ()
    growth: Mapping[str, int] = field(default_factory=dict)  # rows to add to a split's published size

    def plan(self) -> BuildPlan:
        current = read_manifest(self.folder)
        self._check_splits(current)
        file, usage = self._with_published_sizes(current), self._usage(current)
        partition, first_slots = (current.partition, current.slot_ranges()) if current else (None, None)
        pins, assistants = pinned_prompts(self.folder, current), current.assistants if current else None
        plan = make_plan(file, partition, usage=usage, pins=pins, first_slots=first_slots, assistants=assistants)
        check_published(plan, usage)
        return plan

    def reuse(self, version: NextVersion) -> Callable[[], Iterator[Draft]]:
        published = PublishedRows(version, self.remake)
        published.reuse()
        return published.missing

    def _check_splits(self, current: Manifest | None) -> None:
        splits = self.file.spec.splits
        known = [*splits, *(current.sizes if current else ())]
        for split in self.remake:
            if split not in known:
                raise BadInput(f"--remake: there is no split '{split}'; {suggest(split, set(known))}")
        for split, rows in self.growth.items():
            if split not in splits:
                raise BadInput(f"--grow: {self.file.path} has no split '{split}'; {suggest(split, splits)}")
            if splits[split].source:
                raise BadInput(f"--grow: {split} has a `source`, so it grows only when that file does.")
            if not isinstance(rows, int) or rows < 1:
                raise BadInput(f"--grow: {split} must grow by a whole number of rows, at least 1.")

    def _with_published_sizes(self, current: Manifest | None) -> SpecFile:
        """`size` is the least that a split has. Growth counts from what is published, so a failed run adds nothing."""
        splits = dict(self.file.spec.splits)
        for name, split in splits.items():
            if current and name in current.sizes and split.size and not split.source and name not in self.remake:
                size = max(split.size, current.sizes[name] + self.growth.get(name, 0))
                splits[name] = split.model_copy(update={"size": size})
        return replace(self.file, spec=self.file.spec.model_copy(update={"splits": splits}))

    def _usage(self, current: Manifest | None) -> PublishedUsage:
        has_promises = list(self.file.spec.promises()) or (current and list(current.promises()))
        return PublishedUsage.read(self.folder, current if has_promises else None, self.remake)
