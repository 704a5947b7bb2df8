"""The driver: the build's own process, which sends batches to the cluster. It still plans, screens and publishes."""

import itertools
import logging
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker

from tonewright.errors import BackendDown
from tonewright.flows.dask.coordinator import Coordinator
from tonewright.flows.dask.worker import run_batch
from tonewright.flows.executor import MAX_WINDOW, TaskExecutor
from tonewright.flows.job import Job, as_error
from tonewright.flows.tracking import Tracker
from tonewright.pipeline.scheduler import WINDOW
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft

log = logging.getLogger(__name__)


@contextmanager
def dask_executor(context: StageContext, tracker: Tracker) -> Iterator[TaskExecutor]:
    """Connect to the spec's scheduler for one run."""
    engine = context.plan.spec.engine
    try:
        client = Client(engine.address, timeout=engine.timeout, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise BackendDown(
            f"Cannot reach the Dask scheduler at {engine.address}: {error}. Start it, or correct `engine.address`."
        ) from None
    with client:
        executor = DaskExecutor(context, tracker, client)
        try:
            yield executor
        finally:
            executor.drain()


class DaskExecutor(TaskExecutor):
    """Each batch's Prefect task waits here for a Dask task, so workers need neither Prefect's server nor its keys."""

    def __init__(self, context: StageContext, tracker: Tracker, client: Any) -> None:
        super().__init__(context, tracker)
        self._client, self._engine = client, context.plan.spec.engine
        self._run = f"tonewright_{uuid.uuid4().hex}"
        self._order = itertools.count()
        self._totals: Counter[str] = Counter()
        self._no_worker_since: float | None = None
        self._drained = False
        job = pickle.dumps(Job.announce(self._run, context.work, context.plan))
        limits = [(backend.max_requests, backend.pace.per_minute) for backend in context.plan.in_use]
        try:
            client.register_plugin(Coordinator(self._run, client.id, job, limits))
        except Exception as error:  # whatever the scheduler raised
            raise BackendDown(
                f"The Dask scheduler at {self._engine.address} cannot take this build: {error}. "
                "Install the same version of tonewright[dask] there."
            ) from None

    def run(self, stage: Stage, drafts: list[Draft]) -> list[Draft]:
        """Dask moves a dead worker's batch to another, and retries one that a retiring worker gave up."""
        self.context.journal.flush()  # the workers need what was refilled from the shards
        order, batch = next(self._order), pickle.dumps((stage, drafts))
        key, needs = f"{stage.name}-{self._run}-{order}", self._engine.resources.get(stage.name)
        try:
            sent = self._client.submit(
                run_batch, self._run, batch, key=key, resources=needs, priority=-order, retries=2
            )
            return list(pickle.loads(sent.result()))
        except KilledWorker:
            cause = ("StoppedShort", f"Several workers died on one {stage.name} batch. Check their logs and memory.")
        except Exception as error:
            fault = f"A {stage.name} batch kept failing with {error!r}. See the workers' logs."
            cause = self._ask("status")["cause"] or ("StoppedShort", fault)
        raise as_error(cause)

    def poll(self) -> None:
        status = self._update_totals()
        if status["cause"]:
            raise as_error(status["cause"])
        self.window = min(WINDOW + 2 * status["workers"], MAX_WINDOW)
        if not (stage := status["stage_without_worker"]):
            self._no_worker_since = None
            return
        wanted = " and".join(f" with {name}={n:g}" for name, n in self._engine.resources.get(stage, {}).items())
        if self._no_worker_since is None:
            self._no_worker_since = time.monotonic()
            log.warning("Waiting for a Dask worker%s.", wanted)
        if time.monotonic() - self._no_worker_since > self._engine.timeout:
            raise BackendDown(
                f"The cluster at {self._engine.address} has had no worker{wanted} for the {stage} stage "
                f"in {self._engine.timeout:g} s. Start one, or raise `engine.timeout`."
            )

    def has_remote_in_flight(self) -> bool:
        return not self._drained

    def drain(self) -> None:
        """Stop the run, and wait until the workers have journalled and counted their requests in flight."""
        with suppress(BackendDown):
            self._ask("stop", cause=("StoppedShort", "The run has ended."))
            while not self._update_totals()["drained"]:
                time.sleep(0.1)
        self._drained = True
        self.threads.shutdown(wait=False)  # a batch that no worker can take ends when the client closes

    def _update_totals(self) -> dict[str, Any]:
        """Add the workers' new counts to the gateway's. Gives the coordinator's status."""
        status: dict[str, Any] = self._ask("status")
        totals = Counter(status["totals"])
        self.context.gateway.add(totals - self._totals)
        self._totals = totals
        return status

    def _ask(self, method: str, **arguments: Any) -> Any:
        with suppress(Exception):  # a client that has lost its scheduler fails in many ways
            handler = getattr(self._client.scheduler, self._run)
            request = {"method": method, "worker": None, "arguments": arguments}
            return self._client.sync(handler, callback_timeout=self._engine.timeout, **request)[0]
        raise BackendDown(f"Lost the Dask scheduler at {self._engine.address}. Start it again.")
