"""Carry the published version into a new build, from its shards alone.

A row that the spec would make again, and that still passes, is kept. A row whose speech is out of
date gives its script back to the stages. So `.work` is needed only for unpublished work.
"""

import json
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from tonewright.pipeline.draft import Draft, unspoken
from tonewright.pipeline.duplicates import Duplicates
from tonewright.pipeline.tally import Tally
from tonewright.pipeline.workshop import Workshop
from tonewright.qc.base import Heard
from tonewright.qc.gate import judge_emotion, judge_signal, judge_words
from tonewright.qc.signal import Signal
from tonewright.qc.words import compare_words
from tonewright.schemas.dialogue import Dialogue, Reject, Script
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import Thresholds
from tonewright.store.shards import is_intact, read_clips, read_rows
from tonewright.store.spool import Spool

log = logging.getLogger(__name__)
Place = tuple[str, int]


@dataclass
class Carry:
    shop: Workshop
    duplicates: Duplicates
    spool: Spool
    tally: Tally
    shards: list[Shard] = field(default_factory=list)  # kept byte for byte
    done: set[Place] = field(default_factory=set)
    to_speak: dict[Place, Draft] = field(default_factory=dict)
    _off_plan: dict[Place, Slot] = field(default_factory=dict)
    _same_plan: bool = False

    def slot(self, split: str, index: int) -> Slot:
        return self._off_plan.get((split, index)) or self.shop.blueprint.pools[split].slot(index)

    def take_from(self, folder: Path, manifest: Manifest) -> None:
        spec = self.shop.blueprint.resolved_spec()
        self._same_plan = all(manifest.spec[key] == spec[key] for key in ("seed", "labels", "languages"))
        for shard in manifest.files:
            path = folder / shard.path
            if not is_intact(folder, shard):
                log.warning(
                    "%s is missing or damaged. Its rows are made again, from the journal where it has them.", path
                )
                continue
            kept = [self._keeps(row) for row in read_rows(folder, shard)]
            if all(kept):
                self.shards.append(shard)
                continue
            for row, clips, keep in zip(read_rows(folder, shard), read_clips(folder, shard), kept, strict=True):
                refill_journal(self.shop, row, clips)
                if keep:
                    self.spool.add(row)

    def _keeps(self, row: Dialogue) -> bool:
        blueprint, place = self.shop.blueprint, (row.split, row.slot)
        if row.split not in blueprint.pools or row.slot >= blueprint.spec.splits[row.split].size:
            return False
        slot = self.slot(*place)
        if self._same_plan and not isinstance(row, Reject):
            published = blueprint.pools[row.split].slot_as_published(row)
            if published != slot:
                slot = self._off_plan[place] = published
        if row.script_fingerprint != blueprint.script_fingerprint(slot):
            return False
        keep = row.speech_fingerprint in (None, blueprint.speech_fingerprint(slot))
        if isinstance(row, Reject):
            keep &= place in self.done or place in self.to_speak  # any other slot replays its rejects
        else:
            draft = as_written(row, slot)
            self.duplicates.add_published(draft.owner, row.query.text)
            keep = keep and _still_passes(row, blueprint.spec.qc)
            if keep:
                self.done.add(place)
            else:
                self.to_speak[place] = draft
        if keep:
            self.tally.count(row, slot, kept=True)
            self.shop.caller.reused.update(step.stage for step in row.provenance if not isinstance(row, Reject))
        return keep


def refill_journal(shop: Workshop, row: Dialogue, clips: list[bytes | None]) -> None:
    for flac in filter(None, clips):
        shop.clips.put(flac)
    for step in row.provenance:
        params = json.loads(step.params)
        if "key" in params and shop.journal.get(params["key"]) is None:
            shop.journal.put(step.stage, params["key"], params | {"family": step.family}, durable=False)


def as_written(row: Dialogue, slot: Slot) -> Draft:
    script = Script(**{name: getattr(row, name) for name in Script.model_fields})
    steps = tuple(step for step in row.provenance if step.stage == "llm")
    draft = Draft(slot, row.attempt, rewordings=sum(step.target != "script" for step in steps), steps=steps)
    return replace(draft, script=script.with_turns({target: unspoken(turn) for target, turn in script.turns()}))


def _still_passes(row: Dialogue, limits: Thresholds) -> bool:
    last = {(step.target, step.stage): step.params for step in row.provenance}
    for target, turn in row.turns():
        if turn.sha256 is None:
            continue
        words = compare_words(turn.text, turn.transcript or "", row.language)
        signal = Signal.model_validate(json.loads(last[target, "tts"])["signal"])
        faults = judge_signal(signal, words.words, limits) + judge_words(words, "", row.language, limits)
        if heard := last.get((target, "emotion")):
            faults += judge_emotion(turn.emotion, Heard.model_validate_json(heard), limits)[1]
        if faults:
            return False
    return True
