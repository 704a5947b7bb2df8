"""The whole pipeline: plan, reuse, write, screen, speak, check, audit, publish."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, Protocol, TypeVar

from tonewright.audit.overlap import describe
from tonewright.errors import CheckFailed
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.scheduler import Executor, InOrder
from tonewright.pipeline.stages.context import Stage
from tonewright.pipeline.stages.draft import Draft
from tonewright.pipeline.stages.speak import speak_and_check
from tonewright.pipeline.stages.write import write
from tonewright.store.dataset import exclusive

T = TypeVar("T")


class BuildRequest(Protocol):
    """What to build: a spec's dataset (`SpecBuild`), or one split of another again (`ResplitBuild`)."""

    @property
    def folder(self) -> Path: ...

    def plan(self) -> BuildPlan: ...

    def reuse(self, version: NextVersion) -> Callable[[], Iterator[Draft]]:
        """Put the published rows that stay into `version`. Gives a function that lists the drafts still to make."""


class Runner(Protocol):
    """Runs and shows the steps of a build. `flows/` has the one that uses Prefect."""

    def task(self, name: str, work: Callable[[], T]) -> T: ...

    def executor(self, version: NextVersion) -> AbstractContextManager[tuple[Executor, Callable[[], None]]]:
        """An executor for the batches, and the function that redraws their progress."""

    def table(self, key: str, description: str, rows: list[dict[str, Any]]) -> None: ...


def build(request: BuildRequest, runner: Runner, speaks: bool = True) -> dict[str, Any]:
    """Make what the dataset lacks and publish it, or with `speaks=False` only write its scripts. Gives a summary."""
    with exclusive(request.folder), ExitStack() as resources:
        # Plan: the spec becomes back ends and slots, or is refused. See planning/.
        plan = runner.task("plan", request.plan)
        version = resources.enter_context(NextVersion(plan, request.folder))

        # Reuse: published rows stay, and only the missing slots get a draft. See reuse/published.py.
        missing = runner.task("reuse", lambda: request.reuse(version))

        stages: list[Stage | InOrder] = [
            # Write: import or write each script, and run the script checks and the judge. See stages/write.py.
            Stage("write", write),
            # Screen: reject a script that repeats another. See stages/dedup.py.
            version.duplicates.screen,
        ]
        if speaks:
            # Speak and check: take after take, until one passes the clip checks. See stages/speak.py and qc/checks/.
            stages.append(Stage("speak", speak_and_check))
        try:
            with runner.executor(version) as (executor, on_tick):
                version.fill(missing, stages, executor, on_tick)
        finally:
            runner.table("tonewright-yield", "Accepted and rejected scripts by label", version.stats.table())
        if not speaks:
            return version.summary() | version.save_scripts()

        # Audit: on the new shards, before any reader can see them. A leak blocks publishing. See audit/overlap.py.
        manifest = runner.task("write shards", version.write_shards)
        overlap = runner.task("audit", lambda: version.overlap(manifest))
        runner.table("tonewright-audit", "What the splits share", _overlap_table(overlap))
        if leaks := [entry for entry in overlap if entry["held_out"]]:
            raise CheckFailed(_leak_message(leaks))

        # Publish: one rename makes the new version current. See store/publish.py.
        published = runner.task("publish", lambda: version.publish(manifest))
        return version.summary() | {"version": published.version}


def _overlap_table(overlap: list[dict[str, Any]]) -> list[dict[str, Any]]:
    rows = [{"kind": entry["kind"], "leak": entry["held_out"], "finding": describe(entry)} for entry in overlap]
    return rows or [{"kind": "none", "leak": False, "finding": "no two splits share anything"}]


def _leak_message(leaks: list[dict[str, Any]]) -> str:
    return "\n".join(
        [
            "Nothing was published, because something held out is shared.",
            *(f"{describe(entry)}, as in {', '.join(entry['samples'][:6])}." for entry in leaks),
            "If an endpoint answered as another model, mend it, then set a new `revision` on it to ask again.",
        ]
    )
