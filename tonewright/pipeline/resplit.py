"""A build that makes one split of a dataset again with other generators, and copies the rest."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tonewright.errors import BadInput, CheckFailed
from tonewright.files.atomic import sync
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.requirements import label_grid
from tonewright.pipeline.planning.resplit import ResplitPlan
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.reuse.imported_slots import SourceIndex
from tonewright.pipeline.reuse.refill import in_groups, refill_from_shards
from tonewright.pipeline.stages.draft import Draft, as_written
from tonewright.pipeline.stages.slot_notes import spent_attempts
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.manifest import Shard
from tonewright.schemas.slot import Draw, Slot
from tonewright.store.refill import refill_journal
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
        split = version.plan.splits[name]
        imported = SourceIndex(split, source, manifest)
        for shard in manifest.files:
            if not is_intact(source, shard):
                raise CheckFailed(
                    f"{source / shard.path} is missing or damaged. Restore it, or build that dataset again."
                )
            if shard.split != name:
                self._copy(shard, version)
            elif split.source_rows and not shard.holds_rejects:  # its recordings are kept
                for row, clips in zip(read_rows(source, shard), read_clips(source, shard), strict=True):
                    for flac in filter(None, clips):
                        version.context.clips.put(flac)
                    refill_journal(version.context.journal, row)
        # An earlier run of this resplit may have finished here and since lost its journal.
        refill_from_shards(version.context, self.folder)
        version.resplit = self.resplit.origin
        version.stats.sizes[name] = manifest.counts.splits[name]
        version.stats.may_shrink.update([name] if self.resplit.keeps_scripts else [])
        version.history.add(
            name, {version.plan.part(d.slot).row_slots(d.slot.index)[0]: False for d in self._drafts(imported, version)}
        )
        return lambda: self._drafts(imported, version)

    def _copy(self, shard: Shard, version: NextVersion) -> None:
        copy = version.staged / shard.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.resplit.source / shard.path, copy)
        sync(copy)
        version.shards.append(shard)
        for rows in in_groups(read_rows(self.resplit.source, shard)):
            version.stats.count_kept(rows, reuses_calls=False)
            version.stats.describe(*rows)
            if not shard.holds_rejects:
                version.duplicates.add_published(rows[0])
                version.history.keep(shard.split, rows[0].slot, len(rows), matches_spec=True)

    def _drafts(self, imported: SourceIndex, version: NextVersion) -> Iterator[Draft]:
        resplit, split = self.resplit, self.resplit.plan.splits[self.resplit.origin.split]
        for shard in resplit.manifest.shards:
            for rows in in_groups(read_rows(resplit.source, shard)) if shard.split == split.name else ():
                slot = _imported_slot(rows[0], split, imported) if split.source_rows else _generated_slot(rows, split)
                slot = split.part(slot.index).sampler.with_cast(slot, Draw.of_rows(rows))
                slot = replace(slot, replaces=tuple(row.id for row in rows))
                if resplit.keeps_scripts:
                    yield replace(as_written(rows, slot), keeps_words=True)
                else:
                    yield Draft(slot, spent_attempts=spent_attempts(version.context.journal, slot))


def _imported_slot(row: Dialogue, split: SplitPlan, imported: SourceIndex) -> Slot:
    if slot := imported.slot_of(row):
        return slot
    raise BadInput(
        f"{split.source_rows[0].source.path} no longer has what {row.id} was made from. "
        f"Restore the source, or build the dataset with --remake {split.name} first."
    )


def _generated_slot(rows: list[Dialogue], split: SplitPlan) -> Slot:
    """With the rows' own labels, which need not be the planned ones if the spec has changed since they were made."""
    first, part = rows[0], split.part(rows[0].slot)
    index, labels = part.index_of(first), part.labels_of(first)
    is_in_place = split.part_at(first.slot) is part and first.slot == part.row_slots(index)[0]
    is_offered = labels in label_grid(part.recipe) and first.language in part.sampler.languages
    if not (first.recipe == part.kind and is_in_place and is_offered):
        raise BadInput(
            f"{first.id} was made with a recipe, labels or a language that the dataset's spec no longer has. "
            f"Drop such rows, or build the dataset with --remake {split.name} first."
        )
    return part.sampler.slot(index, first.language, labels)
