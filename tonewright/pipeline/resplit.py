"""A build that makes one split of a dataset again with other generators, and copies the rest."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.atomic import sync
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.resplit import ResplitPlan
from tonewright.pipeline.reuse import in_groups, refill_journal
from tonewright.pipeline.stages.draft import Draft, as_written
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.manifest import Shard
from tonewright.schemas.step_params import ImportParams
from tonewright.sources.rows import SourceRow
from tonewright.store.shards import is_intact, read_clips, read_rows


@dataclass(frozen=True)
class ResplitBuild:
    """The request to write a resplit into `folder`."""

    resplit: ResplitPlan
    folder: Path

    def plan(self) -> BuildPlan:
        return self.resplit.plan

    def reuse(self, version: NextVersion) -> Callable[[], Iterator[Draft]]:
        source, manifest, name = self.resplit.source, self.resplit.manifest, self.resplit.origin.split
        imported = version.plan.splits[name].source_rows
        for shard in manifest.files:
            if not is_intact(source, shard):
                raise CheckFailed(
                    f"{source / shard.path} is missing or damaged. Restore it, or build that dataset again."
                )
            if shard.split != name:
                self._copy(shard, version)
            elif imported and not shard.holds_rejects:  # its recordings are kept
                for row, clips in zip(read_rows(source, shard), read_clips(source, shard), strict=True):
                    _check_unchanged(row, imported[row.slot])
                    refill_journal(version.context, row, clips)
        # An earlier run of this resplit may have finished here and since lost its journal.
        for shard in version.current.files if version.current else []:
            if shard.split == name and is_intact(self.folder, shard):
                for row, clips in zip(read_rows(self.folder, shard), read_clips(self.folder, shard), strict=True):
                    refill_journal(version.context, row, clips)
        version.resplit = self.resplit.origin
        version.stats.sizes[name] = manifest.counts.splits[name]
        version.stats.may_shrink.update([name] if self.resplit.keeps_scripts else [])
        return self._drafts

    def _copy(self, shard: Shard, version: NextVersion) -> None:
        copy = version.staged / shard.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.resplit.source / shard.path, copy)
        sync(copy)
        version.shards.append(shard)
        for row in read_rows(self.resplit.source, shard):
            slot = version.plan.splits[row.split].slot_of(row)
            version.stats.count(row, slot, kept=True)
            if not shard.holds_rejects:
                version.duplicates.add_published(row)

    def _drafts(self) -> Iterator[Draft]:
        resplit = self.resplit
        for shard in resplit.manifest.shards:
            if shard.split == resplit.origin.split:
                for rows in in_groups(read_rows(resplit.source, shard), resplit.plan):
                    slot = resplit.plan.splits[shard.split].slot_as_published(rows)
                    slot = replace(slot, replaces=tuple(row.id for row in rows))
                    yield replace(as_written(rows, slot), keeps_words=True) if resplit.keeps_scripts else Draft(slot)


def _check_unchanged(row: Dialogue, imported: SourceRow) -> None:
    steps = {step.target: step.read(ImportParams) for step in row.provenance if step.stage == "import"}
    if {target: params.source_sha256 or params.text for target, params in steps.items()} != imported.contents():
        raise BadInput(
            f"{imported.source.path}, {imported.cells.place}, is no longer what {row.id} was made from. "
            "Restore the source, or build the dataset again first."
        )
