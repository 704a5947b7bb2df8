"""A build that makes one split again with other generators, and copies the rest."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.atomic import sync
from tonewright.pipeline.build import Build
from tonewright.pipeline.planning.resplit import ResplitPlan
from tonewright.pipeline.reuse import in_groups, refill_journal
from tonewright.pipeline.stages.draft import Draft, as_written
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.shards import is_intact, read_clips, read_rows


class ResplitBuild(Build):
    def __init__(self, request: ResplitPlan, folder: Path, resources: ExitStack) -> None:
        super().__init__(request.plan, folder, resources)
        self._request, self._split = request, request.origin.split
        self._replaced: dict[int, str] = {}

    def stage(self) -> Manifest:
        return super().stage().model_copy(update={"resplit": self._request.origin})

    def _carry_over(self) -> None:
        source = self._request.source
        for shard in self._request.manifest.files:
            if not is_intact(source, shard):
                raise CheckFailed(
                    f"{source / shard.path} is missing or damaged. Restore it, or build that dataset again."
                )
            if shard.split != self._split:
                self._copy(shard)
            elif not shard.holds_rejects:
                self._replaced |= {row.slot: row.id for row in read_rows(source, shard)}
                if self._split in self.plan.sources:  # its recordings are kept
                    for row, clips in zip(read_rows(source, shard), read_clips(source, shard), strict=True):
                        self._check_unchanged(row)
                        refill_journal(self.context, row, clips)
        self.stats.sizes[self._split] = len(self._replaced)
        # An earlier run of this resplit may have finished here and since lost its journal.
        for shard in self._current.files if self._current else []:
            if shard.split == self._split and is_intact(self._folder, shard):
                for row, clips in zip(read_rows(self._folder, shard), read_clips(self._folder, shard), strict=True):
                    refill_journal(self.context, row, clips)

    def _check_unchanged(self, row: Dialogue) -> None:
        imported = self.plan.sources[self._split][row.slot]
        steps = {step.target: json.loads(step.params) for step in row.provenance if step.stage == "import"}
        published = {target: params.get("source_sha256") or params["text"] for target, params in steps.items()}
        if published != imported.contents():
            raise BadInput(
                f"{imported.source.path}, {imported.cells.place}, is no longer what {row.id} was made from. "
                "Restore the source, or build the dataset again first."
            )

    def _copy(self, shard: Shard) -> None:
        copy = self._staged / shard.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._request.source / shard.path, copy)
        sync(copy)
        self._carry.shards.append(shard)
        for row in read_rows(self._request.source, shard):
            slot = self.plan.slot_of(row)
            self.stats.count(row, slot, kept=True)
            if not shard.holds_rejects:
                self._duplicates.add_published(row, slot)

    def _pending(self) -> Iterator[Draft]:
        for shard in self._request.manifest.shards:
            if shard.split == self._split:
                for rows in in_groups(read_rows(self._request.source, shard), self.plan):
                    slot = self.plan.slot_as_published(rows)
                    yield as_written(rows, slot) if self._request.keeps_scripts else Draft(slot)

    def _rows(self, draft: Draft) -> list[Dialogue]:
        return [row.model_copy(update={"replaces": self._replaced[row.slot]}) for row in super()._rows(draft)]

    def _retry(self, draft: Draft) -> Draft | None:
        # New words would make the two rows of a pair differ in more than the speech.
        return None if self._request.keeps_scripts else super()._retry(draft)

    def _hopeless(self) -> str | None:
        return None if self._may_shrink() else super()._hopeless()

    def _shortfall(self) -> str | None:
        return None if self._may_shrink() else super()._shortfall()

    def _may_shrink(self) -> bool:
        return self._request.keeps_scripts and self.stats.accepted(self._split) > 0
