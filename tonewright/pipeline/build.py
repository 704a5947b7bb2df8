"""One build, from the published version and the plan to the next published version."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tonewright import __version__
from tonewright.config.loader import SpecFile
from tonewright.errors import StoppedShort
from tonewright.pipeline.planning.fingerprints import script_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.reuse import PublishedRows
from tonewright.pipeline.scheduler import BatchScheduler, Executor
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.dedup import DuplicateFilter
from tonewright.pipeline.stages.draft import Draft, to_rows
from tonewright.pipeline.stats import BuildStats
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import WORK, read_manifest
from tonewright.store.publish import publish
from tonewright.store.shards import write_shards
from tonewright.store.spool import RowBuffer

log = logging.getLogger(__name__)

_STAGES = ("llm", "tts", "asr", "emotion")
_OPTIONAL_STAGES = ("mix", "witness", "judge")
_SCRIPTS_SHOWN = 100


def plan_for(file: SpecFile, folder: Path) -> BuildPlan:
    current = read_manifest(folder)
    return BuildPlan(file, current.partition if current else None)


class Build:
    """The gateway holds the folder's lock, and closes `resources` afterwards."""

    def __init__(self, plan: BuildPlan, folder: Path, resources: ExitStack) -> None:
        self.plan = plan
        self._folder, self._work, self._staged = folder, folder / WORK, folder / WORK / "staged"
        self._current = read_manifest(folder)
        self.context = resources.enter_context(closing(StageContext(plan, self._work)))
        self.stats = BuildStats(dict(plan.sizes))
        self._spool = resources.enter_context(closing(RowBuffer()))
        self._duplicates = resources.enter_context(closing(DuplicateFilter(self.context.journal)))
        self._carry = resources.enter_context(
            closing(PublishedRows(self.context, self._duplicates, self._spool, self.stats))
        )
        shutil.rmtree(self._staged, ignore_errors=True)
        resources.callback(shutil.rmtree, self._staged, ignore_errors=True)

    def make(self, executor: Executor, speaks: bool, on_tick: Callable[[], None]) -> None:
        """Make what is missing, or only its scripts. Raises StoppedShort unless every slot is filled."""
        self._carry_over()
        self._duplicates.restore_claims({script_fingerprint(self.plan, draft.slot) for draft in self._pending()})
        # The window then holds enough drafts to keep the widest back end busy in both stages.
        batch_size = max(8, *(backend.concurrency // 2 for backend in self.plan.backends()))
        try:
            BatchScheduler(executor, self._screen, speaks, self._settle, batch_size).run(self._pending(), on_tick)
        except BaseException as error:
            self.context.gateway.stop(error)
            raise (self.context.gateway.stopped_by or error) from None
        if shortfall := self._shortfall():
            raise StoppedShort(shortfall)

    def stage(self) -> Manifest:
        """Write the new shards where no reader looks, and describe the version that they would make."""
        spec, shards = self.plan.spec, list(self._carry.shards)
        for split in spec.splits:
            for kind in (Dialogue, Reject):
                shards += write_shards(self._spool.rows(kind, split), self.context.clips, spec.storage, self._staged)
        shards.sort(key=lambda shard: (list(spec.splits).index(shard.split), shard.path))
        return Manifest(
            version=self._current.version + 1 if self._current else 1,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            code_version=__version__,
            spec=self.plan.resolved_spec(),
            partition=self.plan.partition,
            shards=[shard for shard in shards if not shard.holds_rejects],
            rejects=[shard for shard in shards if shard.holds_rejects],
            prompts={prompt.id: prompt.sha256 for prompt in self.plan.all_prompts()},
            credits=self.stats.credits(),
            counts=self.stats.counts(),
        )

    def locate(self, name: str) -> Path:
        """Where a shard of the staged version is now."""
        return self._staged / name if (self._staged / name).exists() else self._folder / name

    def publish(self, manifest: Manifest) -> Manifest:
        for name in ("scripts.jsonl", "rejects.jsonl"):
            (self._work / name).unlink(missing_ok=True)
        return publish(self._folder, manifest, self._staged, {p.id: p.text for p in self.plan.all_prompts()})

    def save_unpublished(self, kind: type[Dialogue]) -> tuple[Path, list[dict[str, Any]]]:
        """Write this run's scripts or rejects where a person can read them, and give the first few."""
        path, first = self._work / ("rejects.jsonl" if kind is Reject else "scripts.jsonl"), list[dict[str, Any]]()
        shown = {"split", "slot", "topic", "task", "variant", "history", "query", "think", "responses"}
        with path.open("w", encoding="utf-8") as file:
            for split in self.plan.spec.splits:
                for row in self._spool.rows(kind, split):
                    file.write(row.model_dump_json(exclude_none=True) + "\n")
                    if len(first) < _SCRIPTS_SHOWN:
                        first.append(row.model_dump(include=shown, exclude_none=True))
        return path, first

    def summary(self) -> dict[str, Any]:
        gateway, counts = self.context.gateway, self.stats.counts()
        stages = [*_STAGES, *(stage for stage in _OPTIONAL_STAGES if gateway.made[stage] or gateway.reused[stage])]
        return {
            "splits": counts.splits,
            "rejected": counts.rejected,
            "made": {stage: gateway.made[stage] for stage in stages},
            "reused": {stage: gateway.reused[stage] for stage in stages},
            "cost": round(gateway.total("cost"), 8),
            "tokens": {side: int(gateway.total(f"{side}_tokens")) for side in ("input", "output")},
            "labels": self.stats.by_label(),
        }

    def _carry_over(self) -> None:
        if self._current is None:
            return
        self._carry.take_from(self._folder, self._current)
        for split, rows in self._current.counts.splits.items():
            size = self.stats.sizes.get(split, 0)
            if size < rows:
                log.warning("%s shrinks from %d rows to %d. The rest stay under versions/.", split, rows, size)
            if outdated := max(0, min(size, rows) - self.stats.accepted(split)):
                log.warning("%d published rows of %s do not match this spec and are built again.", outdated, split)

    def _pending(self) -> Iterator[Draft]:
        plan = self.plan
        # Sources first: of two duplicates, only the written one can be replaced.
        for split in sorted(plan.sizes, key=lambda name: name not in plan.sources):
            for index in range(plan.sizes[split] // plan.group_size(split)):
                if (split, index) not in self._carry.done:
                    yield self._carry.to_speak.get((split, index)) or Draft(self._carry.slot(split, index))

    def _screen(self, draft: Draft) -> Draft:
        return self._duplicates.screen(draft, script_fingerprint(self.plan, draft.slot))

    def _settle(self, draft: Draft) -> Draft | None:
        for row in filter(self.stats.is_new, self._rows(draft)):
            self._spool.add(row)
            self.stats.count(row, draft.slot)
        if draft.fault is None:
            return None
        if cause := self._hopeless():
            raise StoppedShort(cause)
        if (retry := self._retry(draft)) is None:
            self.stats.give_up(draft.slot, self.plan.group_size(draft.slot.split))
        return retry

    def _rows(self, draft: Draft) -> list[Dialogue]:
        return to_rows(draft, self.plan)

    def _retry(self, draft: Draft) -> Draft | None:
        return draft.retried(self.plan.spec.qc)

    def _hopeless(self) -> str | None:
        return self.stats.hopeless()

    def _shortfall(self) -> str | None:
        return self.stats.shortfall()
