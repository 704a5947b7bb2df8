"""One build, from the published version and the plan to the next published version."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tonewright import __version__
from tonewright.errors import StoppedShort
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.carry import Carry
from tonewright.pipeline.conveyor import Conveyor, Crew
from tonewright.pipeline.draft import Draft, to_rows
from tonewright.pipeline.duplicates import Duplicates
from tonewright.pipeline.fingerprints import script_fingerprint
from tonewright.pipeline.spec_file import SpecFile
from tonewright.pipeline.tally import Tally
from tonewright.pipeline.workshop import Workshop
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import WORK, read_manifest
from tonewright.store.publish import publish
from tonewright.store.shards import write_shards
from tonewright.store.spool import Spool

log = logging.getLogger(__name__)

_STAGES = ("llm", "tts", "asr", "emotion")
_OPTIONAL_STAGES = ("mix", "witness", "judge")
_SCRIPTS_SHOWN = 100


def blueprint_for(file: SpecFile, folder: Path) -> Blueprint:
    current = read_manifest(folder)
    return Blueprint(file, current.partition if current else None)


class Build:
    """The caller holds the folder's lock, and closes `resources` afterwards."""

    def __init__(self, blueprint: Blueprint, folder: Path, resources: ExitStack) -> None:
        self.blueprint = blueprint
        self._folder, self._work, self._staged = folder, folder / WORK, folder / WORK / "staged"
        self._current = read_manifest(folder)
        self.shop = resources.enter_context(closing(Workshop(blueprint, self._work)))
        self.tally = Tally(dict(blueprint.sizes))
        self._spool = resources.enter_context(closing(Spool()))
        self._duplicates = resources.enter_context(closing(Duplicates(self.shop.journal)))
        self._carry = resources.enter_context(closing(Carry(self.shop, self._duplicates, self._spool, self.tally)))
        shutil.rmtree(self._staged, ignore_errors=True)
        resources.callback(shutil.rmtree, self._staged, ignore_errors=True)

    def make(self, crew: Crew, speaks: bool, on_tick: Callable[[], None]) -> None:
        """Make what is missing, or only its scripts. Raises StoppedShort unless every slot is filled."""
        self._carry_over()
        self._duplicates.restore_claims({script_fingerprint(self.blueprint, draft.slot) for draft in self._pending()})
        # The window then holds enough drafts to keep the widest back end busy in both stages.
        batch_size = max(8, *(backend.concurrency // 2 for backend in self.blueprint.backends()))
        try:
            Conveyor(crew, self._screen, speaks, self._settle, batch_size).run(self._pending(), on_tick)
        except BaseException as error:
            self.shop.caller.stop(error)
            raise (self.shop.caller.stopped_by or error) from None
        if shortfall := self._shortfall():
            raise StoppedShort(shortfall)

    def stage(self) -> Manifest:
        """Write the new shards where no reader looks, and describe the version that they would make."""
        spec, shards = self.blueprint.spec, list(self._carry.shards)
        for split in spec.splits:
            for kind in (Dialogue, Reject):
                shards += write_shards(self._spool.rows(kind, split), self.shop.clips, spec.storage, self._staged)
        shards.sort(key=lambda shard: (list(spec.splits).index(shard.split), shard.path))
        return Manifest(
            version=self._current.version + 1 if self._current else 1,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            code_version=__version__,
            spec=self.blueprint.resolved_spec(),
            partition=self.blueprint.partition,
            shards=[shard for shard in shards if not shard.holds_rejects],
            rejects=[shard for shard in shards if shard.holds_rejects],
            prompts={prompt.id: prompt.sha256 for prompt in self.blueprint.all_prompts()},
            credits=self.tally.credits(),
            counts=self.tally.counts(),
        )

    def locate(self, name: str) -> Path:
        """Where a shard of the staged version is now."""
        return self._staged / name if (self._staged / name).exists() else self._folder / name

    def publish(self, manifest: Manifest) -> Manifest:
        for name in ("scripts.jsonl", "rejects.jsonl"):
            (self._work / name).unlink(missing_ok=True)
        return publish(self._folder, manifest, self._staged, {p.id: p.text for p in self.blueprint.all_prompts()})

    def save_unpublished(self, kind: type[Dialogue]) -> tuple[Path, list[dict[str, Any]]]:
        """Write this run's scripts or rejects where a person can read them, and give the first few."""
        path, first = self._work / ("rejects.jsonl" if kind is Reject else "scripts.jsonl"), list[dict[str, Any]]()
        shown = {"split", "slot", "topic", "task", "variant", "history", "query", "think", "responses"}
        with path.open("w", encoding="utf-8") as file:
            for split in self.blueprint.spec.splits:
                for row in self._spool.rows(kind, split):
                    file.write(row.model_dump_json(exclude_none=True) + "\n")
                    if len(first) < _SCRIPTS_SHOWN:
                        first.append(row.model_dump(include=shown, exclude_none=True))
        return path, first

    def summary(self) -> dict[str, Any]:
        caller, counts = self.shop.caller, self.tally.counts()
        stages = [*_STAGES, *(stage for stage in _OPTIONAL_STAGES if caller.made[stage] or caller.reused[stage])]
        return {
            "splits": counts.splits,
            "rejected": counts.rejected,
            "made": {stage: caller.made[stage] for stage in stages},
            "reused": {stage: caller.reused[stage] for stage in stages},
            "cost": round(caller.total("cost"), 8),
            "tokens": {side: int(caller.total(f"{side}_tokens")) for side in ("input", "output")},
            "labels": self.tally.by_label(),
        }

    def _carry_over(self) -> None:
        if self._current is None:
            return
        self._carry.take_from(self._folder, self._current)
        for split, rows in self._current.counts.splits.items():
            size = self.tally.sizes.get(split, 0)
            if size < rows:
                log.warning("%s shrinks from %d rows to %d. The rest stay under versions/.", split, rows, size)
            if outdated := max(0, min(size, rows) - self.tally.accepted(split)):
                log.warning("%d published rows of %s do not match this spec and are built again.", outdated, split)

    def _pending(self) -> Iterator[Draft]:
        blueprint = self.blueprint
        # Sources first: of two duplicates, only the written one can be replaced.
        for split in sorted(blueprint.sizes, key=lambda name: name not in blueprint.sources):
            for index in range(blueprint.sizes[split] // blueprint.group_size(split)):
                if (split, index) not in self._carry.done:
                    yield self._carry.to_speak.get((split, index)) or Draft(self._carry.slot(split, index))

    def _screen(self, draft: Draft) -> Draft:
        return self._duplicates.screen(draft, script_fingerprint(self.blueprint, draft.slot))

    def _settle(self, draft: Draft) -> Draft | None:
        for row in filter(self.tally.is_new, self._rows(draft)):
            self._spool.add(row)
            self.tally.count(row, draft.slot)
        if draft.fault is None:
            return None
        if cause := self._hopeless():
            raise StoppedShort(cause)
        if (retry := self._retry(draft)) is None:
            self.tally.give_up(draft.slot, self.blueprint.group_size(draft.slot.split))
        return retry

    def _rows(self, draft: Draft) -> list[Dialogue]:
        return to_rows(draft, self.blueprint)

    def _retry(self, draft: Draft) -> Draft | None:
        return draft.retried(self.blueprint.spec.qc)

    def _hopeless(self) -> str | None:
        return self.tally.hopeless()

    def _shortfall(self) -> str | None:
        return self.tally.shortfall()
