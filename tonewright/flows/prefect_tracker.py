"""Show a build in the current Prefect flow run: steps and batches as tasks, tables and progress as artifacts."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from prefect import State, get_run_logger, task
from prefect.artifacts import create_progress_artifact, create_table_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import TerminationSignal
from prefect.states import Completed, Failed
from prefect.utilities.annotations import opaque

from tonewright.errors import TonewrightError
from tonewright.flows.tracking import Tracker

log = logging.getLogger(__name__)
T = TypeVar("T")

_SECONDS_BETWEEN_ARTIFACTS = 5


class PrefectTracker(Tracker):
    """Records a build in the flow run that it is used in."""

    termination = TerminationSignal

    def task(self, name: str, run_name: str, work: Callable[[], T]) -> T:
        """Prefect is not given the result, or it would keep a state for each batch."""
        results: list[T] = []
        _task(name)(run_name, opaque(lambda: results.append(work())))
        return results.pop()

    def table(self, key: str, description: str, rows: list[dict[str, Any]]) -> None:
        try:
            create_table_artifact(rows, key, description)
        except Exception as error:  # no fault of Prefect's server is worth a finished build
            log.warning("Prefect did not store the artifact %s: %s", key, error)

    @contextmanager
    def progress(self, latest: Callable[[], tuple[float, str]]) -> Iterator[None]:
        """It is sent from a thread, so that a slow server never holds up the build."""
        ended = threading.Event()

        def send() -> None:
            artifact: Any = None
            is_last = False
            while not is_last:
                is_last = ended.wait(_SECONDS_BETWEEN_ARTIFACTS)
                percent, text = latest()
                with suppress(Exception):  # the next one may get through
                    if artifact:
                        update_progress_artifact(artifact, percent, text)
                    else:
                        artifact = create_progress_artifact(percent, "tonewright-progress", text)

        sender = threading.Thread(target=copy_context().run, args=(send,), daemon=True)
        sender.start()
        try:
            yield
        finally:
            ended.set()
            sender.join(2)

    @contextmanager
    def logging(self) -> Iterator[None]:
        ours, handler = logging.getLogger("tonewright"), _PrefectLogHandler()
        ours.addHandler(handler)
        try:
            yield
        finally:
            ours.removeHandler(handler)


@cache
def _task(name: str) -> Any:
    # All reuse is left to the journal.
    @task(name=name, task_run_name="{run_name}", cache_policy=NO_CACHE, persist_result=False)
    def call(run_name: str, work: Callable[[], None]) -> None:
        work()

    return call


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
