"""The version of a dataset that a build is putting together."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from tonewright import __version__
from tonewright.audit.database import Files, connect
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.errors import StoppedShort, TonewrightError
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.rows import to_rows
from tonewright.pipeline.scheduler import BatchScheduler, Executor, InOrder
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.dedup import DuplicateFilter
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stats import BuildStats
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest, Resplit, Shard
from tonewright.store.buffers import RowBuffer
from tonewright.store.dataset import WORK, read_manifest
from tonewright.store.publish import publish
from tonewright.store.shards import write_shards

_STAGES = ("llm", "tts", "asr", "emotion")  # a summary lists these even if they made no call
_SCRIPTS_SHOWN = 100


class NextVersion:
    """Collects kept shards and new rows, then writes them out and publishes them.

    Use it as a context manager, while holding the dataset's lock. An error that leaves it gains the counts so far.
    """

    def __init__(self, plan: BuildPlan, folder: Path) -> None:
        self.plan, self.folder, self.current = plan, folder, read_manifest(folder)
        self._work, self.staged = folder / WORK, folder / WORK / "staged"
        self.resources = ExitStack()
        self.context = self.resources.enter_context(closing(StageContext.open(plan, self._work)))
        self.duplicates = self.resources.enter_context(closing(DuplicateFilter(self.context)))
        self.rows = self.resources.enter_context(closing(RowBuffer()))  # to go into new shards
        self.shards: list[Shard] = []  # kept byte for byte
        self.stats = BuildStats({name: split.size for name, split in plan.splits.items()})
        self.resplit: Resplit | None = None
        shutil.rmtree(self.staged, ignore_errors=True)
        self.resources.callback(shutil.rmtree, self.staged, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self.resources:
            if isinstance(error, TonewrightError):
                error.summary = self.summary()
                with suppress(OSError):  # the first fault is the one to tell
                    error.summary["rejects_file"] = str(self._save_unpublished(Reject)[0])

    def fill(
        self,
        missing: Callable[[], Iterator[Draft]],
        stages: Sequence[Stage | InOrder],
        executor: Executor,
        on_tick: Callable[[], None],
    ) -> None:
        """Put the missing drafts through the stages. Raises StoppedShort unless every slot is filled."""
        self.duplicates.restore_claims(draft.slot for draft in missing())
        # The window then holds enough drafts to keep the widest back end busy in both stages.
        batch_size = max(8, *(backend.concurrency // 2 for backend in self.plan.in_use))
        try:
            BatchScheduler(executor, stages, self._on_result, batch_size).run(missing(), on_tick)
        except BaseException as error:
            self.context.gateway.stop(error)
            raise (self.context.gateway.stopped_by or error) from None
        if shortfall := self.stats.shortfall():
            raise StoppedShort(shortfall)

    def write_shards(self) -> Manifest:
        """Write the new shards where no reader looks, and describe the version that they would make."""
        spec, shards = self.plan.spec, list(self.shards)
        for split in spec.splits:
            for kind in (Dialogue, Reject):
                shards += write_shards(self.rows.rows(kind, split), self.context.clips, spec.storage, self.staged)
        shards.sort(key=lambda shard: (list(spec.splits).index(shard.split), shard.path))
        return Manifest(
            version=self.current.version + 1 if self.current else 1,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            code_version=__version__,
            spec=self.plan.resolved_spec(),
            partition=self.plan.partition,
            shards=[shard for shard in shards if not shard.holds_rejects],
            rejects=[shard for shard in shards if shard.holds_rejects],
            prompts={prompt.id: prompt.sha256 for prompt in self.plan.prompts()},
            credits=self.stats.credits(),
            counts=self.stats.counts(),
            resplit=self.resplit,
        )

    def overlap(self, manifest: Manifest) -> list[dict[str, Any]]:
        """What the splits of the unpublished version share."""
        if len(manifest.counts.splits) < 2:
            return []
        paths = [(self.staged if (self.staged / s.path).exists() else self.folder) / s.path for s in manifest.shards]
        with connect(files := Files(paths)) as database:
            return find_overlap(read_sides(database, manifest.promises())) + self.duplicates.audit(database, files)

    def publish(self, manifest: Manifest) -> Manifest:
        for name in ("scripts.jsonl", "rejects.jsonl"):
            (self._work / name).unlink(missing_ok=True)
        return publish(self.folder, manifest, self.staged, {prompt.id: prompt.text for prompt in self.plan.prompts()})

    def save_scripts(self) -> dict[str, Any]:
        """Write the unspoken scripts where a person can read them. Gives the file and the first few."""
        self._save_unpublished(Reject)
        path, scripts = self._save_unpublished(Dialogue)
        return {"scripts": scripts, "scripts_file": str(path)}

    def summary(self) -> dict[str, Any]:
        gateway, counts = self.context.gateway, self.stats.counts()
        reused = gateway.reused + self.stats.reused
        stages = list(dict.fromkeys([*_STAGES, *sorted(+gateway.made | reused)]))
        return {
            "splits": counts.splits,
            "rejected": counts.rejected,
            "made": {stage: gateway.made[stage] for stage in stages},
            "reused": {stage: reused[stage] for stage in stages},
            "cost": round(gateway.total("cost"), 8),
            "tokens": {side: int(gateway.total(f"{side}_tokens")) for side in ("input", "output")},
            "labels": self.stats.by_label(),
        }

    def _on_result(self, draft: Draft) -> Draft | None:
        """Take in a draft that has been through the stages. Gives its retry, if one is due."""
        if draft.state is not State.UNCHECKED:
            for row in filter(self.stats.is_new, to_rows(draft, self.plan)):
                self.rows.add(row)
                self.stats.count(row, draft.slot)
        if draft.fault and (cause := self.stats.should_abort()):
            raise StoppedShort(cause)
        retry = draft.retried(self.plan.spec.qc)
        if draft.fault and retry is None:
            self.stats.mark_unfilled(draft.slot, self.plan.splits[draft.slot.split].group_size)
        return retry

    def _save_unpublished(self, kind: type[Dialogue]) -> tuple[Path, list[dict[str, Any]]]:
        path, first = self._work / ("rejects.jsonl" if kind is Reject else "scripts.jsonl"), list[dict[str, Any]]()
        shown = {"split", "slot", "topic", "task", "variant", "history", "query", "think", "responses"}
        with path.open("w", encoding="utf-8") as file:
            for split in self.plan.splits:
                for row in self.rows.rows(kind, split):
                    file.write(row.model_dump_json(exclude_none=True) + "\n")
                    if len(first) < _SCRIPTS_SHOWN:
                        first.append(row.model_dump(include=shown, exclude_none=True))
        return path, first
