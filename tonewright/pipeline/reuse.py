"""Carry the published version into a new build, from its shards alone.

A group that the spec would make again, and that still passes, is kept. One whose speech is out of
date gives its script back to the stages. So `.work` is needed only for unpublished work.
"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.config.loader import SpecFile
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.pipeline.recheck import still_passes
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, as_written
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.schemas.slot import Slot
from tonewright.schemas.step_params import StepParams
from tonewright.store.buffers import DiskDict, Place
from tonewright.store.dataset import read_manifest
from tonewright.store.shards import is_intact, read_clips, read_rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpecBuild:
    """The request to bring the dataset in `folder` up to a spec."""

    file: SpecFile
    folder: Path

    def plan(self) -> BuildPlan:
        current = read_manifest(self.folder)
        return make_plan(self.file, current.partition if current else None)

    def reuse(self, version: NextVersion) -> Callable[[], Iterator[Draft]]:
        published = _PublishedRows(version)
        if version.current:
            published.reuse(version.current)
        return published.missing


class _PublishedRows:
    def __init__(self, version: NextVersion) -> None:
        self._version, self._plan = version, version.plan
        self._done: set[Place] = set()
        self._to_speak = version.resources.enter_context(closing(DiskDict[Draft]()))
        self._off_plan = version.resources.enter_context(closing(DiskDict[Slot]()))

    def reuse(self, manifest: Manifest) -> None:
        version, folder, spec = self._version, self._version.folder, self._plan.resolved_spec()
        self._same_plan = all(manifest.spec[key] == spec[key] for key in ("seed", "labels", "languages"))
        for shard in manifest.files:
            if not is_intact(folder, shard):
                message = "%s is missing or damaged. Its rows are made again, from the journal where it has them."
                log.warning(message, folder / shard.path)
                continue
            kept = []
            for rows in in_groups(read_rows(folder, shard), self._plan):
                kept += [self._keep_if_current(rows)] * len(rows)
            if all(kept):
                version.shards.append(shard)
                continue
            for row, clips, keep in zip(read_rows(folder, shard), read_clips(folder, shard), kept, strict=True):
                refill_journal(version.context, row, clips)
                if keep:
                    version.rows.add(row)
        for split, count in manifest.counts.splits.items():
            size = version.stats.sizes.get(split, 0)
            if size < count:
                log.warning("%s shrinks from %d rows to %d. The rest stay under versions/.", split, count, size)
            if outdated := max(0, min(size, count) - version.stats.accepted(split)):
                log.warning("%d published rows of %s do not match this spec and are built again.", outdated, split)

    def missing(self) -> Iterator[Draft]:
        # Sources first: of two duplicates, only the written one can be replaced.
        for split in sorted(self._plan.splits.values(), key=lambda split: not split.source_rows):
            for index in range(split.size // split.group_size):
                if (place := (split.name, index)) not in self._done:
                    yield self._to_speak.get(place) or Draft(self._slot(place))

    def _slot(self, place: Place) -> Slot:
        return self._off_plan.get(place) or self._plan.splits[place[0]].slot(place[1])

    def _keep_if_current(self, rows: list[Dialogue]) -> bool:
        plan, first = self._plan, rows[0]
        if (split := plan.splits.get(first.split)) is None or first.slot >= split.size:
            return False
        place, rejected = (first.split, first.slot // split.group_size), isinstance(first, Reject)
        slot = self._slot(place)
        if self._same_plan and not rejected and (published := split.slot_as_published(rows)) != slot:
            self._off_plan.put(place, slot := published)
        steps = (step for row in rows for step in row.provenance)
        outdated = {step.stage for step in steps if is_outdated(step.model, step.read(StepParams).commits)}
        if outdated & {"llm", "judge"} or first.script_fingerprint != script_fingerprint(plan, slot):
            return False
        keep = not outdated and first.speech_fingerprint in (None, speech_fingerprint(plan, slot, rejected))
        if rejected:
            keep &= place in self._done or bool(self._to_speak.get(place))  # any other slot replays its rejects
        else:
            self._version.duplicates.add_published(first)
            keep = keep and all(still_passes(row, plan) for row in rows)
            if keep:
                self._done.add(place)
            elif slot.given is None:  # an imported row starts again from its source, whose recordings need checking
                self._to_speak.put(place, as_written(rows, slot))
        if keep:
            self._version.stats.count_kept(rows, slot)
        return keep


def in_groups(rows: Iterable[Dialogue], plan: BuildPlan) -> Iterator[list[Dialogue]]:
    """The rows of each slot together, as a shard always holds them. A reject stands alone."""

    def slot(row: Dialogue) -> object:
        alone = isinstance(row, Reject) or row.split not in plan.splits
        return row.id if alone else row.slot // plan.splits[row.split].group_size

    return (list(group) for _, group in groupby(rows, slot))


def refill_journal(context: StageContext, row: Dialogue, clips: list[bytes | None]) -> None:
    """Put a published row's clips, results and replaced calls back into `.work`."""
    for flac in filter(None, clips):
        context.clips.put(flac)
    last_takes = {step.target: step for step in row.provenance if step.stage == "tts"}
    for step in row.provenance:
        params = step.read(StepParams)
        if params.key and context.journal.get(params.key) is None:
            context.journal.put(step.stage, params.key, json.loads(step.params) | {"family": step.family}, False)
        is_retaken = step.stage == "tts" and step is not last_takes[step.target]
        if key := (params.failed_key or params.key) if is_retaken else params.failed_key if step.is_writing else None:
            context.gateway.record_failures([(key, params.fault or step.outcome)] if step.outcome != "passed" else [])
