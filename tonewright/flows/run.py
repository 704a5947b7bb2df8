"""Run a build inside a flow: each step and batch is a Prefect task."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from prefect import State, get_run_logger
from prefect.artifacts import create_table_artifact
from prefect.exceptions import TerminationSignal
from prefect.states import Completed, Failed

from tonewright.errors import StoppedShort, TonewrightError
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
    """Build, publish and refresh the report, with our log copied to the flow run. Gives the summary."""
    ours, handler = logging.getLogger("tonewright"), _PrefectLogHandler()
    ours.addHandler(handler)
    try:
        summary = build(request, _PrefectRunner(progress), speaks=not until)
        if not until:
            _refresh_report(request.folder)
        return summary
    except (OSError, sqlite3.OperationalError) as error:
        raise StoppedShort(
            f"Cannot use {request.folder} or the model cache: {error}. Check the path and the free space."
        ) from error
    finally:
        ours.removeHandler(handler)


def completed(summary: dict[str, Any]) -> State[None]:
    """The state of a finished run. Its message, which is also logged, is the summary in one line."""
    made = f"version {summary['version']}" if "version" in summary else "scripts"
    outdated = f". {summary['outdated']['message']}" if "outdated" in summary else ""
    message = f"{made}: rows {summary['splits']}, made {summary['made']}, cost {summary['cost']:g}{outdated}"
    get_run_logger().info("%s", message)
    return Completed(message=message)


def failed(error: Exception) -> State[None]:
    """The state of a failed run, logged likewise. If the flow raised instead, Prefect would store the pickled error."""
    is_expected = isinstance(error, TonewrightError)
    message = str(error) if is_expected else f"{type(error).__name__}: {error}"
    get_run_logger().error("%s", message, exc_info=None if is_expected else error)
    return Failed(message=message)


class _PrefectLogHandler(logging.Handler):
    """Copies records to the flow run's log. Most come from threads that lack Prefect's context, so it brings that."""

    def __init__(self) -> None:
        super().__init__()
        self._context, self._logger = copy_context(), get_run_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._context.copy().run(self._logger.log, record.levelno, "%s", record.getMessage())


@dataclass(frozen=True)
class _PrefectRunner:
    """The pipeline's `Runner`: steps become tasks, and tables become artifacts."""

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
    """Write the report unless it is up to date. A failure only warns, because the version is published by now."""
    page = folder / REPORT
    try:
        if not page.is_file() or page.stat().st_mtime_ns <= (folder / MANIFEST).stat().st_mtime_ns:
            page.unlink(missing_ok=True)  # no page is better than an earlier version's
            write_report(folder, quick=True)
    except Exception as error:
        log.warning("The dataset is published, but without %s: %s. `tonewright report` tries again.", REPORT, error)
