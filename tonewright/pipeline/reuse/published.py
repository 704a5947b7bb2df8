"""Decide the fate of every published row, from the shards alone.

A build only adds, so a row stays, whatever the spec now says. The exception is a split that the user asked to remake:
there a row stays only if the spec would make it again, and one whose speech alone is out of date is spoken again.
"""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

from tonewright.errors import BadInput, CheckFailed
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.reuse.generated_slots import GeneratedSlots
from tonewright.pipeline.reuse.imported_slots import ImportedSlots
from tonewright.pipeline.reuse.refill import in_groups, refill_from_shards
from tonewright.pipeline.reuse.spec_match import Match, lacks_measurements, match_with_spec
from tonewright.pipeline.reuse.summaries import SplitSummaries
from tonewright.pipeline.stages.draft import Draft, State, as_written
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.refill import refill_journal
from tonewright.store.shards import read_rows
from tonewright.store.versions import home_of, mend

log = logging.getLogger(__name__)


class PublishedRows:
    """Puts the rows that stay into the next version, and lists the drafts that would complete it."""

    def __init__(self, version: NextVersion, remake: Collection[str]) -> None:
        self._version, self._plan, self._remake = version, version.plan, remake
        self._slots = {
            name: (ImportedSlots if split.settings.source else GeneratedSlots)(version, split, name in remake)
            for name, split in self._plan.splits.items()
        }
        self._summaries = {
            name: SplitSummaries(version, name, slots)
            for name in [*self._slots, *(version.current.counts.splits if version.current else ())]
            if (slots := self._slots.get(name)) is None or isinstance(slots, GeneratedSlots)
        }
        version.summarise = self._summarise

    def reuse(self) -> None:
        if self._version.current:
            self._reuse(self._version.current)
        refill_from_shards(self._version.context, self._version.folder)
        for slots in self._slots.values():
            slots.choose()

    def _reuse(self, manifest: Manifest) -> None:
        version = self._version
        for name, rows in manifest.counts.splits.items():
            if name not in (*self._plan.splits, *self._remake):
                version.stats.sizes[name] = rows
        for shard in manifest.files:  # rows come before rejects, whose fate depends on them
            summaries = None if shard.split in self._remake else self._summaries.get(shard.split)
            if (home := self._readable_home(shard)) and not (summaries and summaries.keep(shard, home)):
                self._reuse_shard(shard, home)
        for name in self._remake:
            if gone := manifest.counts.splits.get(name, 0) - version.stats.accepted(name):
                log.warning("%d published rows of %s do not match this spec. They stay under versions/.", gone, name)
        for prompt in self._plan.prompts():
            if version.stats.prompts.get(prompt.id, prompt.sha256) != prompt.sha256:
                raise BadInput(
                    f"{prompt.path} is not the {prompt.id} that published rows were written with. "
                    "Save it under the next version number, or use --remake on the splits that have those rows."
                )

    def missing(self) -> Iterator[Draft]:
        # Sources first: of two duplicates, only the written one can be replaced.
        for slots in sorted(self._slots.values(), key=lambda slots: isinstance(slots, GeneratedSlots)):
            yield from slots.drafts()

    def _summarise(self, shard: Shard, rows: Iterator[Dialogue]) -> None:
        if summaries := self._summaries.get(shard.split):
            summaries.summarise(shard, rows)

    def _reuse_shard(self, shard: Shard, home: Path) -> None:
        version, unchanged = self._version, []
        for rows in in_groups(read_rows(home, shard)):
            stays = self._reject_stays(rows[0]) if isinstance(rows[0], Reject) else self._group_stays(rows)
            unchanged += [stays] * len(rows)
        if all(unchanged):
            version.shards.append(shard)
            return
        for row, stays in zip(read_rows(home, shard), unchanged, strict=True):
            refill_journal(version.context.journal, row)
            if stays:
                version.rows.add(row)

    def _group_stays(self, rows: list[Dialogue]) -> bool:
        """Whether these rows go into the next version as they are. If they are to change, they get a draft."""
        version, first = self._version, rows[0]
        slots = self._slots.get(first.split)
        slot = slots.slot_of(rows) if slots else None
        match = match_with_spec(rows, slot, self._plan) if slot else Match.NONE
        if first.split in self._remake and match is not Match.WHOLE:
            if slots and slot:
                # An imported row starts again from its source, whose recordings need checking.
                is_respoken = match is Match.SCRIPT and not slot.given
                slots.remake(as_written(rows, slot) if is_respoken else Draft(slot))
            if match is Match.SCRIPT:
                version.duplicates.add_published(first)
            return False
        version.duplicates.add_published(first)
        version.history.keep(first.split, first.slot, len(rows), matches_spec=match is Match.WHOLE)
        label = slots.keep(rows, slot if match is not Match.NONE else None) if slots else None
        version.stats.count_kept(rows, label)
        if slots and any(lacks_measurements(row, self._plan) for row in rows):
            slots.revisit(Draft(slots.any_slot, state=State.TO_MEASURE, rows=tuple(rows)))
            return False
        version.stats.describe(*rows)
        return True

    def _reject_stays(self, reject: Reject) -> bool:
        """The rejects of a slot that is made again are not kept, since replaying the slot gives them anew."""
        slots = self._slots.get(reject.split)
        stays = slots.keeps_reject(reject) if slots else reject.split not in self._remake
        if stays:
            self._version.stats.count_kept([reject], slots.label_of(reject) if slots else None)
            self._version.stats.describe(reject)
        if stays and reject.is_dropped and not reject.is_imported:
            self._version.duplicates.add_published(reject)  # so that no LLM writes it again
        return stays

    def _readable_home(self, shard: Shard) -> Path | None:
        """An earlier version's copy stands in for a shard that is missing or damaged."""
        version, path = self._version, self._version.folder / shard.path
        if home := (home_of if version.is_dry_run else mend)(version.folder, shard):
            return home
        if shard.split in self._slots:
            log.warning("%s is missing or damaged. Its rows are made again, from the journal where it has them.", path)
        elif shard.split not in self._remake:
            raise CheckFailed(
                f"{path} is missing or damaged, and the spec has no split {shard.split} to make it from. "
                f"Restore the file, or remove that split with --remake {shard.split}."
            )
        return None
