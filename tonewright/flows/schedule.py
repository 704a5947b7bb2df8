"""A Prefect deployment that builds by cron or interval, each run in a process of its own."""

import asyncio
import logging
import multiprocessing
import os
import re
import signal
import sys
import threading
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import State, flow, runtime
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, FlowRun
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import APILogHandler
from prefect.logging.loggers import flow_run_logger
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from tonewright.config.loader import load_spec
from tonewright.errors import BadInput, StoppedShort
from tonewright.flows.interrupts import enable_forced_exit
from tonewright.flows.prefect_tracker import PrefectTracker, completed, failed
from tonewright.flows.run import run_build
from tonewright.flows.server import prefect_server
from tonewright.pipeline.planned import PlannedRequest
from tonewright.pipeline.reuse.request import SpecBuild
from tonewright.schemas.base import digest

log = logging.getLogger(__name__)

_PARENT_KILLED = "`tonewright schedule` was killed. Start it again, and the next run continues from this one's work."
_LEASE_LOST = "Prefect's server did not renew the run's lease. Check whether it was restarted or could not be reached."


def _announce(text: str) -> None:
    print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}", file=sys.stderr, flush=True)


def _announce_state(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    """Prefect's hook for a crash or a cancellation. The serving process calls it if the run's own has died."""
    _announce(text := f"{'crashed' if state.is_crashed() else 'cancelled'}: {state.message}")
    flow_run_logger(flow_run).error("%s", text)


@flow(
    name="tonewright-scheduled-build",
    flow_run_name=lambda: Path(runtime.flow_run.parameters["out"]).name,
    persist_result=False,
    on_crashed=[_announce_state],
    on_cancellation=[_announce_state],
)
def scheduled_build(spec: str, out: str, grow: dict[str, int]) -> State[None]:
    """One run of a schedule, in a process of its own."""
    folder = Path(out)
    enable_forced_exit()
    logging.getLogger("tonewright").addHandler(logging.StreamHandler())
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        request = PlannedRequest(SpecBuild(load_spec(spec), folder, growth=grow))
        plan = request.plan()
        plan.check_ready(plan.in_use)
        state = completed(run_build(request, PrefectTracker(), until=None, progress=False))
    except TerminationSignal:
        if (parent := multiprocessing.parent_process()) and not parent.is_alive():
            return failed(StoppedShort(_PARENT_KILLED))
        raise
    except asyncio.CancelledError:  # how Prefect ends a run whose lease it cannot renew
        state = failed(StoppedShort(_LEASE_LOST))
    except Exception as error:
        state = failed(error)
    _announce(
        f"failed, and the last version stays current: {state.message}" if state.is_failed() else f"{state.message}"
    )
    return state


def _stop_with_parent() -> None:
    """Stop the run as SIGTERM does once the serving process has gone, even by kill -9."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
        _announce(f"stopped: {_PARENT_KILLED}")  # here, as the run may be ended by force while it waits for Prefect


def serve(spec: Path, out: Path, cron: str | None, every: float | None, grow: dict[str, int]) -> dict[str, str]:
    """Serve the deployment until interrupted, then pause it."""
    timing = _timing(cron, every)
    name = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', out.name)}-{digest(str(out))[:8]}"
    with prefect_server() as url, suppress(KeyboardInterrupt, TerminationSignal):
        # A run that falls due during another is cancelled, not queued, so no backlog builds up.
        # The runner needs a second slot in which to find that out.
        runner = Runner(name, query_seconds=min(10.0, (every or 60) / 2), prefetch_seconds=0, limit=2)
        runner.add_flow(
            scheduled_build,
            name=name,
            schedule=timing,
            parameters={"spec": str(spec), "out": str(out), "grow": grow},
            concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        log.info("Serving %s/%s on %s. Ctrl-C stops it.", scheduled_build.name, name, url.removesuffix("/api"))
        logging.getLogger("prefect.runner.state_proposer").addFilter(_announce_skipped)
        try:
            asyncio.run(runner.start())
        finally:
            APILogHandler().flush()  # while a private server is still there to take the last lines
    return {"deployment": f"{scheduled_build.name}/{name}"}


def _timing(cron: str | None, every: float | None) -> Schedule:
    if every is not None:
        return Interval(every)
    try:
        return Cron(cron or "")
    except ValueError as error:
        raise BadInput(f"--cron: '{cron}' is not a cron expression such as '0 3 * * *' (03:00 UTC daily).") from error


def _announce_skipped(record: logging.LogRecord) -> bool:
    """A log filter. Prefect calls no hook for a run that is cancelled before it starts, and only logs it."""
    if "non-pending state 'CANCELLED'" in record.getMessage():
        _announce("skipped: the previous run has not ended.")
    return True
