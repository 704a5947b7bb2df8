"""The build's own process, which sends batches to the cluster. It still plans, screens, settles and publishes."""

import contextvars
import itertools
import logging
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from distributed import KilledWorker
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect_dask import DaskTaskRunner

from tonewright.errors import BackendDown, StoppedShort
from tonewright.flows.dask.coordinator import Coordinator
from tonewright.flows.dask.job import Job, as_error
from tonewright.flows.dask.reporting import workers_can_report
from tonewright.flows.dask.worker import work_on
from tonewright.pipeline.scheduler import WINDOW, Executor
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.schemas.engine import StageName

log = logging.getLogger(__name__)

_TRIES = 3
_MOST_BATCHES = 1024
_TASKS = {stage: task(name=stage, cache_policy=NO_CACHE, persist_result=False)(work_on) for stage in ("write", "speak")}


@contextmanager
def dask_executor(context: StageContext) -> Iterator[Executor]:
    """Leaving waits for the requests in flight, so that their results reach the journal and the totals."""
    engine = context.plan.spec.engine
    with ExitStack() as stack:
        waiters = ThreadPoolExecutor(_MOST_BATCHES)
        stack.callback(waiters.shutdown, wait=False, cancel_futures=True)
        options = {"timeout": engine.timeout}
        runner = stack.enter_context(DaskTaskRunner(address=engine.address, client_kwargs=options))
        try:
            client = runner.client
        except (OSError, TypeError, ValueError) as error:
            raise BackendDown(
                f"Cannot reach the Dask scheduler at {engine.address}: {error}. Start it, or correct `engine.address`."
            ) from None
        executor = _DaskExecutor(context, client, waiters)
        stack.callback(executor.drain)
        yield executor


class _DaskExecutor:
    def __init__(self, context: StageContext, client: Any, waiters: ThreadPoolExecutor) -> None:
        self._context, self._client, self._waiters = context, client, waiters
        self._engine = context.plan.spec.engine
        self._run = f"tonewright_{uuid.uuid4().hex}"
        self._order = itertools.count()
        self._totals: Counter[str] = Counter()
        self._out: dict[Future[list[Draft]], StageName] = {}
        self._unmanned_since: float | None = None
        self._drained = False
        self.window = WINDOW
        backends = context.plan.in_use
        job = pickle.dumps(Job.announce(self._run, context.work, context.plan))
        seats, rates = [each.max_requests for each in backends], [each.pace.per_minute for each in backends]
        try:
            client.register_plugin(Coordinator(self._run, client.id, job, seats, rates))
            self._as_tasks = workers_can_report(list(client.nthreads()))
        except Exception as error:  # whatever the scheduler raised
            raise BackendDown(
                f"The Dask scheduler at {self._engine.address} cannot take this build: {error}. "
                "Install the same version of tonewright[dask] there."
            ) from None

    def submit(self, stage: Stage, drafts: list[Draft]) -> Future[list[Draft]]:
        self._context.journal.flush()  # the workers need what was refilled from the shards
        see_through = partial(self._see_through, stage.name, pickle.dumps((stage, drafts)), next(self._order))
        batch = self._waiters.submit(contextvars.copy_context().run, see_through)  # the context names the flow run
        self._out[batch] = stage.name
        return batch

    def poll(self) -> None:
        status = self._take_stock()
        if status["cause"]:
            raise as_error(status["cause"])
        self.window = min(WINDOW + 2 * len(status["workers"]), _MOST_BATCHES)
        self._out = {batch: stage for batch, stage in self._out.items() if not batch.done()}
        self._check_manned(status["workers"])

    def has_remote_in_flight(self) -> bool:
        return not self._drained

    def drain(self) -> None:
        with suppress(BackendDown):
            self._ask("stop", cause=("StoppedShort", "The run has ended."))
            while not self._take_stock()["over"]:
                time.sleep(0.1)
        self._drained = True

    def _see_through(self, stage: StageName, drafts: bytes, order: int) -> list[Draft]:
        """Dask itself moves a dead worker's batch. One that a retiring worker gave up is sent again here."""
        arguments = {"run": self._run, "stage": stage, "drafts": drafts}
        for _ in range(_TRIES):
            placing = {"key": f"{stage}-{uuid.uuid4().hex}", "resources": self._engine.resources.get(stage)}
            try:
                if self._as_tasks:
                    sent = self._client.submit(_TASKS[stage], parameters=arguments, priority=-order, **placing)
                else:
                    sent = self._client.submit(work_on, *arguments.values(), priority=-order, **placing)
                return list(pickle.loads(sent.result()))
            except KilledWorker:
                raise StoppedShort(f"Several workers died on one {stage} batch. Check their logs and memory.") from None
            except Exception as error:
                if cause := self._ask("status")["cause"]:
                    raise as_error(cause) from None
                fault = f"{type(error).__name__}: {error}"
        raise StoppedShort(f"A {stage} batch failed {_TRIES} times, with {fault}. See the workers' logs.")

    def _take_stock(self) -> dict[str, Any]:
        status: dict[str, Any] = self._ask("status")
        totals = Counter(status["totals"])
        self._context.gateway.add(totals - self._totals)
        self._totals = totals
        return status

    def _check_manned(self, workers: list[dict[str, float]]) -> None:
        for stage in set(self._out.values()):
            needs = self._engine.resources.get(stage, {})
            if any(all(has.get(name, 0) >= amount for name, amount in needs.items()) for has in workers):
                continue
            wanted = " with " + ", ".join(f"{name}={amount:g}" for name, amount in needs.items()) if needs else ""
            if self._unmanned_since is None:
                self._unmanned_since = time.monotonic()
                log.warning("Waiting for a Dask worker%s.", wanted)
            if time.monotonic() - self._unmanned_since > self._engine.timeout:
                raise BackendDown(
                    f"The cluster at {self._engine.address} has had no worker{wanted} for the {stage} stage "
                    f"in {self._engine.timeout:g} s. Start one, or raise `engine.timeout`."
                )
            return
        self._unmanned_since = None

    def _ask(self, question: str, **details: Any) -> Any:
        with suppress(Exception):  # a client that has lost its scheduler fails in many ways
            handler = getattr(self._client.scheduler, self._run)
            asked = {"question": question, "worker": None, "details": details}
            return self._client.sync(handler, callback_timeout=self._engine.timeout, **asked)[0]
        raise BackendDown(f"Lost the Dask scheduler at {self._engine.address}. Start it again.")
