"""The version of a dataset that a build is putting together."""

import json
import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from tonewright import __version__
from tonewright.audit.database import Files, connect
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.audit.usage import UsedNames, read_names
from tonewright.audit.variety import measure_scripts
from tonewright.errors import StoppedShort, TonewrightError
from tonewright.pipeline.planning.copied_rows import all_templates
from tonewright.pipeline.planning.pins import note_prompts
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage, ShardUsage
from tonewright.pipeline.rows import drop_step, to_rows
from tonewright.pipeline.scheduler import BatchScheduler, Executor, InOrder
from tonewright.pipeline.settings_history import SettingsHistory
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.dedup import DuplicateFilter
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.edits import AS_WRITTEN, SCRIPTS, record_edits
from tonewright.pipeline.stages.slot_notes import note_spent_attempts, why_dropped
from tonewright.pipeline.stats import BuildStats
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest, Resplit, Shard
from tonewright.store.buffers import RowBuffer
from tonewright.store.cleanup import shrink_work
from tonewright.store.dataset import WORK, read_manifest
from tonewright.store.publish import publish
from tonewright.store.refill import note_journalled
from tonewright.store.shard_cache import ShardCache
from tonewright.store.shards import read_rows, write_shards

log = logging.getLogger(__name__)

_STAGES = ("llm", "tts", "asr", "emotion")  # a summary lists these even if they made no call
_SCRIPTS_SHOWN = 100
_REJECTS = "rejects.jsonl"


class NextVersion:
    """Collects kept shards and new rows, then writes them out and publishes them.

    Use it as a context manager, while holding the dataset's lock. An error that leaves it gains the counts so far.
    """

    def __init__(self, plan: BuildPlan, folder: Path, dry_run: StageContext | None = None) -> None:
        """With `dry_run`, all work goes to that context, and nothing in the dataset's folder changes."""
        self.plan, self.folder, self.current = plan, folder, read_manifest(folder)
        self.is_dry_run, self.resources = dry_run is not None, ExitStack()
        with self.resources:  # closed again only if this raises
            self.context = self.resources.enter_context(closing(dry_run or StageContext.open(plan, folder / WORK)))
            self._work, self.staged = self.context.work, self.context.work / "staged"
            note_prompts(self._work, plan.prompts())
            record_edits(folder / WORK, self.context.journal)
            self.duplicates = self.resources.enter_context(closing(DuplicateFilter(self.context)))
            self.rows = self.resources.enter_context(closing(RowBuffer()))  # to go into new shards
            shutil.rmtree(self.staged, ignore_errors=True)
            self.resources.callback(shutil.rmtree, self.staged, ignore_errors=True)
            self.resources = self.resources.pop_all()
        self.shards: list[Shard] = []  # kept byte for byte
        self.stats = BuildStats({name: split.size for name, split in plan.splits.items()})
        self.history = SettingsHistory(self.current, plan.resolved_spec())
        self.cache = ShardCache(folder / WORK, read_only=self.is_dry_run)
        self.summarise: Callable[[Shard, Iterator[Dialogue]], None] = lambda *_: None  # is shown each new shard
        self.resplit: Resplit | None = None
        self.new_ids: set[str] = set()
        self._has_dropped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self.resources:
            if isinstance(error, TonewrightError) and not self.is_dry_run:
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
        self._has_dropped = self.context.journal.has_any("dropped")
        self.duplicates.restore_claims(draft.slot for draft in missing() if not draft.rows)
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
        shards, storage = list(self.shards), self.plan.spec.storage
        for split in self.stats.sizes:
            for kind in (Dialogue, Reject):
                shards += (new := write_shards(self.rows.rows(kind, split), self.context.clips, storage, self.staged))
                self._remember(new, kind)
        return Manifest(
            version=self.current.version + 1 if self.current else 1,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            code_version=__version__,
            spec=self._stored_spec(),
            partition=self.plan.partition,
            shards=[],
            rejects=[],
            prompts=self._stored_prompts(),
            credits=self.stats.credits(),
            counts=self.stats.counts(),
            cohorts=self.history.cohorts(),
            resplit=self.resplit,
            first_slots={name: starts for name, starts in self.plan.first_slots.items() if name in self.stats.sizes},
            assistants={name: voices for name, voices in self.plan.assistants.items() if name in self.stats.sizes},
        ).with_shards(shards)

    def overlap(self, manifest: Manifest) -> list[dict[str, Any]]:
        """What the splits of the unpublished version share."""
        if len(manifest.counts.splits) < 2:
            return []
        names = [self.cache.get(shard, UsedNames) or self._read_names(shard) for shard in manifest.shards]
        with connect(files := Files([self._home(shard) / shard.path for shard in manifest.shards])) as database:
            shared = find_overlap(read_sides(database, manifest.promises(), names=names))
            return shared + self.duplicates.audit(database, files)

    def publish(self, manifest: Manifest) -> Manifest:
        for name in (AS_WRITTEN, SCRIPTS, _REJECTS):
            (self._work / name).unlink(missing_ok=True)
        for shard in manifest.shards if list(manifest.promises()) else ():
            if not self.cache.get(shard, ShardUsage):
                PublishedUsage.remember(shard, read_rows(self._home(shard), shard), self.cache)
        templates = {name: text for name, text in all_templates(self.plan).items() if name in manifest.prompts}
        published = publish(self.folder, manifest, self.staged, templates)
        try:
            shrink_work(self.folder, published, self.context.journal)
        except (OSError, sqlite3.OperationalError) as error:
            log.warning("The dataset is published, but %s is not tidied: %s. The next build tries again.", WORK, error)
        return published

    def save_scripts(self) -> dict[str, Any]:
        """Write the unspoken scripts where a person can read them. Gives the file, the first few, and their variety."""
        self._save_unpublished(Reject)
        (self._work / AS_WRITTEN).unlink(missing_ok=True)  # or a crash here would look like a person's deletions
        path, scripts = self._save_unpublished(Dialogue)
        shutil.copyfile(path, copy := path.with_suffix(".copy"))
        copy.replace(self._work / AS_WRITTEN)
        with path.open(encoding="utf-8") as file:
            return {"scripts": scripts, "scripts_file": str(path)} | measure_scripts(map(json.loads, file))

    def summary(self) -> dict[str, Any]:
        gateway, counts = self.context.gateway, self.stats.counts()
        reused, outdated = gateway.reused + self.stats.reused, self.history.outdated()
        stages = list(dict.fromkeys([*_STAGES, *sorted(+gateway.made | reused)]))
        return {
            "splits": counts.splits,
            "rejected": counts.rejected,
            "made": {stage: gateway.made[stage] for stage in stages},
            "reused": {stage: reused[stage] for stage in stages},
            "cost": round(gateway.total("cost"), 8),
            "tokens": {side: int(gateway.total(f"{side}_tokens")) for side in ("input", "output")},
            "labels": self.stats.by_label(),
        } | ({"outdated": outdated} if outdated else {})

    def _remember(self, shards: list[Shard], kind: type[Dialogue]) -> None:
        """Cache what the next build needs of one split's new shards. The buffer is quicker to read than they are."""
        start = 0
        for shard in shards:
            note_journalled(self.context.journal, Path(shard.path))
            self.summarise(shard, self.rows.rows(kind, shard.split, start, shard.rows))
            if kind is Dialogue and list(self.plan.spec.promises()):
                PublishedUsage.remember(shard, self.rows.rows(kind, shard.split, start, shard.rows), self.cache)
            start += shard.rows

    def _read_names(self, shard: Shard) -> UsedNames:
        with connect(Files([self._home(shard) / shard.path])) as database:
            return self.cache.put(shard, read_names(database))

    def _home(self, shard: Shard) -> Path:
        return self.staged if (self.staged / shard.path).exists() else self.folder

    def _stored_spec(self) -> dict[str, Any]:
        """The plan's spec, with the splits that have left it, and their generators, as they were last stored."""
        spec = self.plan.resolved_spec()
        for name, split in spec["splits"].items():
            split["size"] = max(self.plan.splits[name].settings.size or split["size"], self.stats.accepted(name))
        for name in self.stats.sizes.keys() - self.plan.splits.keys() if self.current else ():
            assert self.current is not None
            split = spec["splits"][name] = self.current.spec["splits"][name]
            if self.current.spec["recipe"] != spec["recipe"]:
                spec["splits"][name] = {"recipe": self.current.spec["recipe"]} | split
            for key in ("llms", "tts"):
                spec[key] = {one: self.current.spec[key][one] for one in split[key]} | spec[key]
        spec["splits"] = {name: spec["splits"][name] for name in self.stats.sizes}
        return spec

    def _stored_prompts(self) -> dict[str, str]:
        """The plan's prompts, those that kept rows were written with, and those of splits that have left the spec."""
        has_left = self.current and self.stats.sizes.keys() - self.plan.splits.keys()
        earlier = self.current.prompts if self.current and has_left else {}
        planned = {prompt.id: prompt.sha256 for prompt in self.plan.prompts()}
        return dict(sorted((earlier | self.stats.prompts | planned).items()))

    def _on_result(self, draft: Draft) -> Draft | None:
        """Take in a draft that has been through the stages. Gives its retry, if one is due."""
        rows = [] if draft.state is State.UNCHECKED else to_rows(draft, self.plan)
        if draft.rows:
            for row in rows:
                self.rows.add(row)
            self.stats.describe(*rows)
            return None
        if (
            self._has_dropped
            and draft.state is State.SPOKEN
            and (fault := why_dropped(self.context.journal, rows[0].id))
        ):
            draft = replace(draft.with_steps([drop_step(fault)]), spent_attempts=draft.spent_attempts + 1)
            return self._on_result(draft.rejected(fault, is_final=draft.slot.given is not None))
        for row in filter(self.stats.is_new, rows):
            self.rows.add(row)
            self.new_ids.add(row.id)
            self.stats.count(row, draft.slot)
        if draft.fault and (cause := self.stats.should_abort()):
            raise StoppedShort(cause)
        retry = draft.retried(self.plan)
        if draft.rejection and retry is None:
            if not (draft.rejection.is_final or draft.keeps_words or draft.slot.given):
                note_spent_attempts(self.context.journal, draft.slot, draft.attempt)
                if self.stats.grant_extra_round(draft.slot):
                    return replace(draft, spent_attempts=draft.attempt).retried(self.plan)
            self.stats.mark_unfilled(draft.slot, self.plan.part(draft.slot).group_size)
        return retry

    def _save_unpublished(self, kind: type[Dialogue]) -> tuple[Path, list[dict[str, Any]]]:
        path, first = self._work / (_REJECTS if kind is Reject else SCRIPTS), list[dict[str, Any]]()
        shown = {"split", "slot", "topic", "task", "variant", "history", "query", "think", "responses"}
        with path.open("w", encoding="utf-8") as file:
            for split in self.plan.splits:
                for row in filter(lambda row: row.id in self.new_ids, self.rows.rows(kind, split)):
                    file.write(row.model_dump_json(exclude_none=True) + "\n")
                    if len(first) < _SCRIPTS_SHOWN:
                        first.append(row.model_dump(include=shown, exclude_none=True))
        return path, first
