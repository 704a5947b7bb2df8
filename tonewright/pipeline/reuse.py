"""Carry the published version into a new build, from its shards alone.

A group that the spec would make again, and that still passes, is kept. One whose speech is out of
date gives its script back to the stages. So `.work` is needed only for unpublished work.
"""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.recheck import still_passes
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.dedup import DuplicateFilter
from tonewright.pipeline.stages.draft import Draft, as_written
from tonewright.pipeline.stats import BuildStats
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.schemas.slot import Slot
from tonewright.store.shards import is_intact, read_clips, read_rows
from tonewright.store.shelf import DiskDict, Place
from tonewright.store.spool import RowBuffer

log = logging.getLogger(__name__)


@dataclass
class PublishedRows:
    context: StageContext
    duplicates: DuplicateFilter
    spool: RowBuffer
    stats: BuildStats
    shards: list[Shard] = field(default_factory=list)  # kept byte for byte
    done: set[Place] = field(default_factory=set)
    to_speak: DiskDict[Draft] = field(default_factory=DiskDict)
    _off_plan: DiskDict[Slot] = field(default_factory=DiskDict)
    _same_plan: bool = False

    def slot(self, split: str, index: int) -> Slot:
        return self._off_plan.get((split, index)) or self.context.plan.slot(split, index)

    def take_from(self, folder: Path, manifest: Manifest) -> None:
        plan = self.context.plan
        spec = plan.resolved_spec()
        self._same_plan = all(manifest.spec[key] == spec[key] for key in ("seed", "labels", "languages"))
        for shard in manifest.files:
            path = folder / shard.path
            if not is_intact(folder, shard):
                log.warning(
                    "%s is missing or damaged. Its rows are made again, from the journal where it has them.", path
                )
                continue
            kept = []
            for rows in in_groups(read_rows(folder, shard), plan):
                kept += [self._keeps(rows)] * len(rows)
            if all(kept):
                self.shards.append(shard)
                continue
            for row, clips, keep in zip(read_rows(folder, shard), read_clips(folder, shard), kept, strict=True):
                refill_journal(self.context, row, clips)
                if keep:
                    self.spool.add(row)

    def close(self) -> None:
        self.to_speak.close()
        self._off_plan.close()

    def _keeps(self, rows: list[Dialogue]) -> bool:
        plan, first = self.context.plan, rows[0]
        if first.slot >= plan.sizes.get(first.split, 0):
            return False
        place, rejected = (first.split, first.slot // plan.group_size(first.split)), isinstance(first, Reject)
        slot = self.slot(*place)
        if self._same_plan and not rejected and (published := plan.slot_as_published(rows)) != slot:
            self._off_plan.put(place, slot := published)
        unpinned = [step for row in rows for step in row.provenance if '"commits"' in step.params]
        outdated = {step.stage for step in unpinned if is_outdated(step.model, json.loads(step.params))}
        if outdated & {"llm", "judge"} or first.script_fingerprint != script_fingerprint(plan, slot):
            return False
        keep = not outdated and first.speech_fingerprint in (None, speech_fingerprint(plan, slot, rejected))
        if rejected:
            keep &= place in self.done or bool(self.to_speak.get(place))  # any other slot replays its rejects
        else:
            self.duplicates.add_published(first, slot)
            keep = keep and all(still_passes(row, plan) for row in rows)
            if keep:
                self.done.add(place)
            elif slot.given is None:  # an imported row starts again from its source, whose recordings need checking
                self.to_speak.put(place, as_written(rows, slot))
        for row in rows if keep else []:
            self.stats.count(row, slot, kept=True)
        if keep and not rejected:
            calls = {(step.stage, step.params) for row in rows for step in row.provenance if step.stage == "llm"}
            others = [step.stage for row in rows for step in row.provenance if step.stage != "llm"]
            self.context.gateway.reused.update([*(stage for stage, _ in calls), *others])
        return keep


def in_groups(rows: Iterable[Dialogue], plan: BuildPlan) -> Iterator[list[Dialogue]]:
    """The rows of each slot together, as a shard always holds them. A reject stands alone."""

    def slot(row: Dialogue) -> object:
        alone = isinstance(row, Reject) or row.split not in plan.sizes
        return row.id if alone else row.slot // plan.group_size(row.split)

    return (list(group) for _, group in groupby(rows, slot))


def refill_journal(context: StageContext, row: Dialogue, clips: list[bytes | None]) -> None:
    for flac in filter(None, clips):
        context.clips.put(flac)
    for step in row.provenance:
        params = json.loads(step.params)
        if "key" in params and context.journal.get(params["key"]) is None:
            context.journal.put(step.stage, params["key"], params | {"family": step.family}, durable=False)
