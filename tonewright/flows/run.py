"""Run a build, with its executor, its progress display and its tracker."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from tonewright.errors import StoppedShort
from tonewright.flows.executor import TaskExecutor
from tonewright.flows.interrupts import exit_after_drain
from tonewright.flows.processes.executor import local_executor
from tonewright.flows.progress import progress_display
from tonewright.flows.tracking import Tracker
from tonewright.pipeline.build import BuildRequest, build
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.scheduler import Executor
from tonewright.store.dataset import MANIFEST
from tonewright.web.report.page import REPORT, write_report

log = logging.getLogger(__name__)
T = TypeVar("T")


def run_build(request: BuildRequest, tracker: Tracker, until: str | None, progress: bool) -> dict[str, Any]:
    """Build, publish and refresh the report. Gives the summary."""
    try:
        with tracker.logging():
            summary = build(request, _Runner(tracker, progress), speaks=not until)
            if not until:
                _refresh_report(request.folder)
        return summary
    except (OSError, sqlite3.OperationalError) as error:
        raise StoppedShort(
            f"Cannot use {request.folder} or the model cache: {error}. Check the path and the free space."
        ) from error


@dataclass(frozen=True)
class _Runner:
    """The pipeline's `Runner`."""

    tracker: Tracker
    shows_progress: bool

    def task(self, name: str, work: Callable[[], T]) -> T:
        return self.tracker.task(name, name, work)

    @contextmanager
    def executor(self, version: NextVersion) -> Iterator[tuple[Executor, Callable[[], None]]]:
        gateway = version.context.gateway
        with (
            _executor_for(version, self.tracker) as executor,
            progress_display(version.stats, gateway.made, self.shows_progress, self.tracker) as redraw,
        ):
            try:
                yield executor, redraw
            except (KeyboardInterrupt, self.tracker.termination) as cause:
                gateway.abandon_unpaid_work()
                exit_after_drain(cause, executor.has_remote_in_flight)
                raise

    def table(self, key: str, description: str, rows: list[dict[str, Any]]) -> None:
        self.tracker.table(key, description, rows)


def _executor_for(version: NextVersion, tracker: Tracker) -> AbstractContextManager[TaskExecutor]:
    """The executor that the spec's `engine` asks for. Leaving it waits for the requests in flight to be journalled."""
    if version.plan.spec.engine.kind == "local":
        return local_executor(version.context, tracker, version.stats)
    if not find_spec("distributed"):
        raise version.plan.file.error(("engine", "kind"), "needs an extra; run: pip install 'tonewright[dask]'")
    from tonewright.flows.dask.executor import dask_executor

    return dask_executor(version.context, tracker)


def _refresh_report(folder: Path) -> None:
    """Write the report unless it is up to date. A failure only warns, because the version is published by now."""
    page = folder / REPORT
    try:
        if not page.is_file() or page.stat().st_mtime_ns <= (folder / MANIFEST).stat().st_mtime_ns:
            page.unlink(missing_ok=True)  # no page is better than an earlier version's
            write_report(folder, quick=True)
    except Exception as error:
        log.warning("The dataset is published, but without %s: %s. `tonewright report` tries again.", REPORT, error)
