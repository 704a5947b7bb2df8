"""A flow's outcome stands even if Prefect's server has gone by the time it ends, as it may in a build of days."""

import logging
import queue
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec

from prefect import flow
from prefect.events.worker import EventsWorker

from tonewright.errors import TonewrightError

log = logging.getLogger(__name__)

P = ParamSpec("P")
Summary = dict[str, Any]
_outcomes: ContextVar[list[Summary | TonewrightError]] = ContextVar("outcomes")


def flow_surviving_server_loss(name: str) -> Callable[[Callable[P, Summary]], Callable[P, Summary]]:
    def decorate(work: Callable[P, Summary]) -> Callable[P, Summary]:
        @flow(name=name, persist_result=False)
        @wraps(work)
        def as_flow(*arguments: P.args, **options: P.kwargs) -> Summary:
            try:
                summary = work(*arguments, **options)
            except TonewrightError as error:
                _note(error)
                raise
            _note(summary)
            return summary

        @wraps(work)
        def run(*arguments: P.args, **options: P.kwargs) -> Summary:
            outcomes: list[Summary | TonewrightError] = []
            _outcomes.set(outcomes)
            try:
                return as_flow(*arguments, **options)
            except Exception as error:
                if not outcomes or error is outcomes[0]:
                    raise
                log.warning("Prefect did not record how the run ended: %s", error)
                _drop_unsent_events()
            if isinstance(outcomes[0], TonewrightError):
                raise outcomes[0]
            return outcomes[0]

        return run

    return decorate


def _drop_unsent_events() -> None:
    """Or the process could not exit until each had been retried in turn. Prefect has no public way to do this."""
    with suppress(AttributeError):
        for worker in list(EventsWorker._instances.values()):  # type: ignore[misc]
            with suppress(queue.Empty):
                while True:
                    worker._queue.get_nowait()


def _note(outcome: Summary | TonewrightError) -> None:
    """Apart from the flow, which is pickled for a cluster's workers, as a context variable cannot be."""
    _outcomes.get().append(outcome)
