"""One build, from the published version and the plan to the next published version."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tonewright import __version__
from tonewright.errors import StoppedShort
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.carry import Carry
from tonewright.pipeline.conveyor import Conveyor, Submit
from tonewright.pipeline.draft import Draft, to_row
from tonewright.pipeline.duplicates import Duplicates
from tonewright.pipeline.spec_file import SpecFile
from tonewright.pipeline.tally import Tally
from tonewright.pipeline.workshop import Workshop
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import exclusive, read_manifest
from tonewright.store.publish import publish
from tonewright.store.shards import write_shards
from tonewright.store.spool import Spool

_STAGES = ("llm", "tts", "asr", "emotion")
_SCRIPTS_SHOWN = 100


class Build:
    def __init__(self, file: SpecFile, folder: Path, work: Path, resources: ExitStack) -> None:
        self._folder, self._work = folder, work
        self._current = read_manifest(folder)
        self.blueprint = Blueprint(file, self._current.partition if self._current else None)
        self.shop = resources.enter_context(closing(Workshop(self.blueprint, work)))
        self.tally = Tally({name: split.size for name, split in file.spec.splits.items()})
        self._spool = resources.enter_context(closing(Spool()))
        self._duplicates = resources.enter_context(closing(Duplicates(self.shop.journal)))
        self._carry = Carry(self.shop, self._duplicates, self._spool, self.tally)

    def make(self, write: Submit, speak: Submit | None, on_tick: Callable[[], None]) -> None:
        """Make what is missing; without `speak`, only the scripts. Raises StoppedShort unless every slot is filled."""
        if self._current:
            self._carry.take_from(self._folder, self._current)
        self._duplicates.restore_claims({self.blueprint.script_fingerprint(draft.slot) for draft in self._pending()})
        # The window then holds enough drafts to keep the widest back end busy in both stages.
        batch_size = max(8, *(backend.concurrency // 2 for backend in self.blueprint.backends()))
        try:
            Conveyor(write, self._screen, speak, self._settle, batch_size).run(self._pending(), on_tick)
        except BaseException as error:
            self.shop.caller.stop(error)
            raise (self.shop.caller.stopped_by or error) from None
        if shortfall := self.tally.shortfall():
            raise StoppedShort(shortfall)

    def publish(self) -> Manifest:
        staged, spec = self._work / "staged", self.blueprint.spec
        shutil.rmtree(staged, ignore_errors=True)
        shards = list(self._carry.shards)
        for split in spec.splits:
            for kind in (Dialogue, Reject):
                shards += write_shards(self._spool.rows(kind, split), self.shop.clips, spec.storage, staged)
        shards.sort(key=lambda shard: (list(spec.splits).index(shard.split), shard.path))
        prompts = [prompt for chosen in self.blueprint.prompts.values() for prompt in chosen.values()]
        manifest = Manifest(
            version=self._current.version + 1 if self._current else 1,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            code_version=__version__,
            spec=self.blueprint.resolved_spec(),
            partition=self.blueprint.partition,
            shards=[shard for shard in shards if not shard.holds_rejects],
            rejects=[shard for shard in shards if shard.holds_rejects],
            prompts={prompt.id: prompt.sha256 for prompt in prompts},
            credits=self.tally.credits(),
            counts=self.tally.counts(),
        )
        for name in ("scripts.jsonl", "rejects.jsonl"):
            (self._work / name).unlink(missing_ok=True)
        return publish(self._folder, manifest, staged, {prompt.id: prompt.text for prompt in prompts})

    def save_unpublished(self, kind: type[Dialogue]) -> tuple[Path, list[dict[str, Any]]]:
        """Write this run's scripts or rejects where a person can read them, and give the first few."""
        path, first = self._work / ("rejects.jsonl" if kind is Reject else "scripts.jsonl"), list[dict[str, Any]]()
        with path.open("w", encoding="utf-8") as file:
            for split in self.blueprint.spec.splits:
                for row in self._spool.rows(kind, split):
                    file.write(row.model_dump_json(exclude_none=True) + "\n")
                    if len(first) < _SCRIPTS_SHOWN:
                        first.append(
                            row.model_dump(include={"split", "slot", "topic", "query", "responses"}, exclude_none=True)
                        )
        return path, first

    def summary(self) -> dict[str, Any]:
        caller, counts = self.shop.caller, self.tally.counts()
        return {
            "splits": counts.splits,
            "rejected": counts.rejected,
            "made": {stage: caller.made[stage] for stage in _STAGES},
            "reused": {stage: caller.reused[stage] for stage in _STAGES},
            "cost": round(caller.total("cost"), 8),
            "tokens": {side: int(caller.total(f"{side}_tokens")) for side in ("input", "output")},
            "labels": self.tally.by_label(),
        }

    def _pending(self) -> Iterator[Draft]:
        for split, pools in self.blueprint.pools.items():
            for index in range(self.tally.sizes[split]):
                if (split, index) not in self._carry.done:
                    yield self._carry.to_speak.get((split, index)) or Draft(pools.slot(index))

    def _screen(self, draft: Draft) -> Draft:
        return self._duplicates.screen(draft, self.blueprint.script_fingerprint(draft.slot))

    def _settle(self, draft: Draft) -> Draft | None:
        row = to_row(draft, self.blueprint)
        if self.tally.is_new(row):
            self._spool.add(row)
            self.tally.count(row, draft.slot)
        if draft.fault is None:
            return None
        if cause := self.tally.hopeless():
            raise StoppedShort(cause)
        if (retry := draft.retried(self.blueprint.spec.qc)) is None:
            self.tally.give_up(draft.slot)
        return retry


@contextmanager
def open_build(file: SpecFile, folder: Path) -> Iterator[Build]:
    with exclusive(folder) as work, ExitStack() as resources:
        yield Build(file, folder, work, resources)
