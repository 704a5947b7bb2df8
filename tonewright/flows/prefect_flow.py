"""The flow of a build or a resplit. Prefect stores a flow's parameters, so those are only paths and names."""

import logging
import queue
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from prefect import State, flow
from prefect.events.worker import EventsWorker

from tonewright.flows.prefect_tracker import PrefectTracker, completed, failed
from tonewright.flows.run import run_build
from tonewright.flows.server import prefect_server
from tonewright.pipeline.build import BuildRequest

log = logging.getLogger(__name__)


def run_as_flow(command: str, request: BuildRequest, options: dict[str, Any], progress: bool) -> dict[str, Any]:
    """Run a request as the flow `tonewright-<command>`, and give its summary. `options` are shown in Prefect.

    The outcome stands even if Prefect's server has gone by the end, as it may in a build of days.
    """
    outcome: Future[dict[str, Any]] = Future()

    @flow(name=f"tonewright-{command}", flow_run_name=lambda: request.folder.resolve().name, persist_result=False)
    def build(out: str, options: dict[str, Any]) -> State[None]:
        try:
            outcome.set_result(run_build(request, PrefectTracker(), options.get("until"), progress))
        except Exception as error:
            outcome.set_exception(error)
            return failed(error)
        return completed(outcome.result())

    with prefect_server():
        try:
            build(str(request.folder), options, return_state=True)
        except Exception as error:
            if not outcome.done():
                raise
            log.warning("Prefect did not record how the run ended: %s", error)
            _drop_unsent_events()
    return outcome.result()


def _drop_unsent_events() -> None:
    """Let the process exit without retrying each event in turn. Prefect has no public way to do this."""
    for worker in list(getattr(EventsWorker, "_instances", {}).values()):
        with suppress(queue.Empty, AttributeError):
            while True:
                worker._queue.get_nowait()
