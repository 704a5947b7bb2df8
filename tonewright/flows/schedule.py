"""A Prefect deployment that builds by cron or interval, each run in a process of its own."""

import asyncio
import logging
import re
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner
from prefect.schedules import Cron, Interval, Schedule
from prefect.types.entrypoint import EntrypointType

from tonewright.config.loader import load_spec
from tonewright.errors import BadInput, TonewrightError
from tonewright.flows.interrupts import enable_forced_exit
from tonewright.flows.run import run_build
from tonewright.flows.server import prefect_server
from tonewright.pipeline.planning.growth import grown
from tonewright.pipeline.reuse import SpecBuild
from tonewright.schemas.base import digest

log = logging.getLogger(__name__)


@flow(name="tonewright-scheduled-build", persist_result=False)
def scheduled_build(spec: str, out: str, grow: dict[str, int]) -> dict[str, Any]:
    enable_forced_exit()
    folder = Path(out)
    try:
        request = SpecBuild(grown(load_spec(spec), folder, grow), folder)
        plan = request.plan()
        plan.check_ready(plan.in_use)
        summary = run_build(request, until=None, progress=False)
    except TonewrightError as error:
        _announce(f"failed, and the last version stays current: {error}")
        raise
    _announce(
        f"version {summary['version']}: rows {summary['splits']}, made {summary['made']}, cost {summary['cost']:g}"
    )
    return summary


def serve(spec: Path, out: Path, cron: str | None, every: float | None, grow: dict[str, int]) -> dict[str, str]:
    """Blocks until interrupted, then pauses the deployment."""
    timing = _timing(cron, every)
    name = f"{re.sub(r'[^A-Za-z0-9_-]+', '-', out.name)}-{digest(str(out))[:8]}"
    with prefect_server(with_scheduler=True) as url, suppress(KeyboardInterrupt, TerminationSignal):
        # A run that falls due during another is cancelled, not queued, so no backlog builds up.
        # The runner needs a second place in which to find that out.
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
        asyncio.run(runner.start())
    return {"deployment": f"{scheduled_build.name}/{name}"}


def _timing(cron: str | None, every: float | None) -> Schedule:
    if every is not None:
        return Interval(every)
    try:
        return Cron(cron or "")
    except ValueError as error:
        raise BadInput(f"--cron: '{cron}' is not a cron expression such as '0 3 * * *' (03:00 UTC daily).") from error


def _announce(text: str) -> None:
    # A run's process has no handler for our log.
    print(f"{datetime.now():%Y-%m-%d %H:%M:%S} {text}", file=sys.stderr, flush=True)
