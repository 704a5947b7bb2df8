"""Run a build inside a flow: each step and batch is a Prefect task."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from prefect.artifacts import create_table_artifact
from prefect.exceptions import TerminationSignal

from tonewright.errors import StoppedShort
from tonewright.flows.executor import executor_for, run_as_task
from tonewright.flows.interrupts import exit_after_drain
from tonewright.flows.progress import progress_display
from tonewright.pipeline.build import BuildRequest, build
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.scheduler import Executor
from tonewright.store.dataset import MANIFEST
from tonewright.web.report.page import REPORT, write_report

log = logging.getLogger(__name__)
T = TypeVar("T")


def run_build(request: BuildRequest, until: str | None, progress: bool) -> dict[str, Any]:
    try:
        summary = build(request, _PrefectRunner(progress), speaks=not until)
    except (OSError, sqlite3.OperationalError) as error:
        raise StoppedShort(
            f"Cannot use {request.folder} or the model cache: {error}. Check the path and the free space."
        ) from error
    if not until:
        _refresh_report(request.folder)
    return summary


@dataclass(frozen=True)
class _PrefectRunner:
    shows_progress: bool

    def task(self, name: str, work: Callable[[], T]) -> T:
        return run_as_task(name, name, work)

    @contextmanager
    def executor(self, version: NextVersion) -> Iterator[tuple[Executor, Callable[[], None]]]:
        gateway = version.context.gateway
        with (
            executor_for(version.context) as executor,
            progress_display(version.stats, gateway.made, self.shows_progress) as redraw,
        ):
            try:
                yield executor, redraw
            except (KeyboardInterrupt, TerminationSignal) as cause:
                gateway.abandon_unpaid_work()
                exit_after_drain(cause, executor.has_remote_in_flight)
                raise

    def table(self, key: str, description: str, rows: list[dict[str, Any]]) -> None:
        try:
            create_table_artifact(rows, key, description)
        except Exception as error:  # no fault of Prefect's server is worth a finished build
            log.warning("Prefect did not store the artifact %s: %s", key, error)


def _refresh_report(folder: Path) -> None:
    """The version is published by now, whatever becomes of its page."""
    page = folder / REPORT
    try:
        if not page.is_file() or page.stat().st_mtime_ns <= (folder / MANIFEST).stat().st_mtime_ns:
            page.unlink(missing_ok=True)  # no page is better than an earlier version's
            write_report(folder)
    except Exception as error:
        log.warning("The dataset is published, but without %s: %s. `tonewright report` tries again.", REPORT, error)
