"""Where a build records its steps, tables and progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

T = TypeVar("T")


class Terminated(BaseException):
    """The process was sent SIGTERM."""


class Tracker:
    """Runs a build's steps and records nothing. `PrefectTracker` records them in a Prefect server."""

    termination: type[BaseException] = Terminated  # what SIGTERM raises under this tracker

    def task(self, name: str, run_name: str, work: Callable[[], T]) -> T:
        return work()

    def table(self, key: str, description: str, rows: list[dict[str, Any]]) -> None:
        """Record a table of results."""

    def progress(self, latest: Callable[[], tuple[float, str]]) -> AbstractContextManager[None]:
        """Record the `latest` percentage and text now and then, while the block runs."""
        return nullcontext()

    def logging(self) -> AbstractContextManager[None]:
        """Record Tonewright's log while the block runs."""
        return nullcontext()
