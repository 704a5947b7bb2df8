"""All that a build needs of a shard whose rows stay as they are. It is cached, so that growth reads no old row."""

import inspect
import json
import uuid
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.reuse.generated_slots import GeneratedSlots, Placement
from tonewright.pipeline.reuse.refill import in_groups
from tonewright.pipeline.reuse.spec_match import Match, lacks_measurements, match_with_spec
from tonewright.pipeline.stages.dedup import Claim
from tonewright.pipeline.stats import BuildStats, Totals
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Record, Reject
from tonewright.schemas.manifest import Shard
from tonewright.schemas.step_params import StepParams
from tonewright.store.shards import file_sha256, read_rows


class KeptScript(NamedTuple):
    """One published script, with all its rows."""

    slot: int  # of its first row
    rows: int
    matches_spec: bool
    claim: Claim
    placement: Placement | None  # None if its split has left the spec


class ShardSummary(Record):
    """A shard of written rows, or of their rejects, as one plan sees it."""

    scripts: list[KeptScript]
    dropped: list[Reject]  # with only their `edit` steps
    totals: Totals
    commits: list[tuple[str | None, dict[str, str], bool]]  # an unpinned model, its commits, and if they were outdated


class SplitSummaries:
    """Summarises one split's shards. `slots` is None for a split that has left the spec."""

    def __init__(self, version: NextVersion, name: str, slots: GeneratedSlots | None) -> None:
        self._version, self._name, self._slots = version, name, slots

    @cached_property
    def _key(self) -> str:
        """Made at first use, since it may ask a speech server for its model, and scripts can be written without one."""
        return digest(_deciding_settings(self._version, self._name) if self._slots else None)

    def keep(self, shard: Shard, home: Path) -> bool:
        """Put a shard into the next version whole. False if its rows must be looked at one by one instead."""
        version, slots = self._version, self._slots
        summary = version.cache.get(shard, ShardSummary, self._key)
        if not (summary and self._still_holds(summary)):
            summary = self.summarise(shard, read_rows(home, shard))
        if summary is None:
            return False
        for script in summary.scripts:
            version.duplicates.add_claim(self._name, script.claim)
            version.history.keep(self._name, script.slot, script.rows, script.matches_spec)
            if slots and script.placement:
                slots.count(script.placement)
        for reject in summary.dropped:
            version.duplicates.add_published(reject)
            if slots:
                slots.keeps_reject(reject)
        version.stats.add(summary.totals)
        version.shards.append(shard)
        return True

    def summarise(self, shard: Shard, rows: Iterable[Dialogue]) -> ShardSummary | None:
        """Make a shard's summary and cache it. None if a row is imported, or lacks a measurement."""
        plan, slots, stats = self._version.plan, self._slots, BuildStats({})
        scripts, dropped, commits = [], [], set[tuple[str | None, str]]()
        for group in in_groups(rows):
            if (first := group[0]).is_imported:
                return None
            if isinstance(first, Reject):
                label = slots.label_of(first) if slots else None
                if first.is_dropped:
                    edits = [step for step in first.provenance if step.stage == "edit"]
                    dropped.append(first.model_copy(update={"provenance": edits}))
            elif slots and any(lacks_measurements(row, plan) for row in group):
                return None
            else:
                script, label = self._script(group)
                scripts.append(script)
                steps = (step for row in group for step in row.provenance if '"commits"' in step.params)
                commits.update((step.model, json.dumps(step.read(StepParams).commits)) for step in steps)
            stats.count_kept(group, label)
            stats.describe(*group)
        models = [(model, own := json.loads(text), is_outdated(model, own)) for model, text in commits]
        summary = ShardSummary(scripts=scripts, dropped=dropped, totals=stats.totals(), commits=models)
        return self._version.cache.put(shard, summary, self._key)

    def _script(self, rows: list[Dialogue]) -> tuple[KeptScript, str | None]:
        """The script, and the label that it is counted under."""
        claim, slots = self._version.duplicates.claim_of(rows[0]), self._slots
        if slots is None:
            return KeptScript(rows[0].slot, len(rows), False, claim, None), None
        slot = slots.slot_of(rows)
        match = match_with_spec(rows, slot, self._version.plan) if slot else Match.NONE
        slot = slot if match is not Match.NONE else None
        script = KeptScript(rows[0].slot, len(rows), match is Match.WHOLE, claim, slots.placement_of(rows, slot))
        return script, slot.label_text if slot else slots.label_of(rows[0])

    def _still_holds(self, summary: ShardSummary) -> bool:
        """The key leaves out the split's size, which decides the slots that are planned, and the models' cache."""
        slots, placements = self._slots, (script.placement for script in summary.scripts)
        if slots and any(one and one.is_planned != slots.is_planned(one.slots[0]) for one in placements):
            return False
        return all(is_outdated(model, commits) == was for model, commits, was in summary.commits)


def _deciding_settings(version: NextVersion, name: str) -> list[Any]:
    """Whatever decides if a split's rows match the spec: its settings, and what the files that they name hold."""
    plan, split = version.plan, version.plan.splits[name]
    voices = {tts: [voice.model_dump() for voice in own] for tts, own in split.sampler.voices.items()}
    return [
        version.history.settings_of(name),
        [(one.fingerprint, one.name, one.hashed_family, one.licence) for one in plan.in_use],
        [(check.name, check.gates) for check in plan.backends.checks.all],
        [_source_hash(type(check)) for check in plan.backends.checks.added],
        [(prompt.id, prompt.sha256) for prompt in plan.prompts()],
        [(part.first_slot, part.group_size, part.recipe.fingerprint(), part.sampler.labels) for part in split.parts],
        [(sound.sha256, sound.licence) for sound in split.sounds],
        [(place, voice.model_dump()) for place, voice in split.sampler.assistant_voices.items()],
        split.sampler.topics,
        voices,
    ]


def _source_hash(kind: type) -> str:
    """Of the file that defines a user's class. One that has no file, as in a notebook, never matches."""
    try:
        return file_sha256(Path(inspect.getfile(kind)))
    except (OSError, TypeError):
        return uuid.uuid4().hex
