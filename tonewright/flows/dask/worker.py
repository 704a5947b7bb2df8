"""Run a batch on a Dask worker. Its first batch of a run opens a `StageContext`, which lasts until the run ends."""

import logging
import pickle
import threading
from collections import Counter

from distributed import get_worker

from tonewright.errors import TonewrightError
from tonewright.flows.dask.channel import CoordinatorClient
from tonewright.flows.dask.gateway import ClusterGateway
from tonewright.flows.job import Job, as_cause, as_error
from tonewright.pipeline.stages.context import StageContext
from tonewright.store.journal import Journal

log = logging.getLogger(__name__)

_contexts: dict[CoordinatorClient, StageContext] = {}
_batches: Counter[CoordinatorClient] = Counter()  # how many are using each context
_changed = threading.Condition()


def run_batch(run: str, batch: bytes) -> bytes:
    """Apply a stage to its drafts. They travel pickled, so that Dask does not walk them, and name audio by hash."""
    coordinator, context = CoordinatorClient(get_worker(), run), None
    if cause := coordinator.ask("begin_batch"):
        raise as_error(cause)
    try:
        with _changed:
            context = _contexts[coordinator] = _contexts.get(coordinator) or _open_context(coordinator)
            _batches[coordinator] += 1
        context.journal.catch_up()  # with whatever a lost worker had finished of this batch
        stage, drafts = pickle.loads(batch)
        return pickle.dumps(stage.run(context, drafts))
    except Exception as error:
        if not isinstance(error, TonewrightError):
            log.exception("A batch failed")
        coordinator.stop(error)
        cause = as_cause(error, coordinator.worker.address)
    finally:
        coordinator.tell("end_batch", totals=context.gateway.totals() if context else {})
        with _changed:
            _batches[coordinator] -= context is not None
            _changed.notify_all()
    raise as_error(cause)  # out here, nothing is chained to it


def _open_context(coordinator: CoordinatorClient) -> StageContext:
    job: Job = pickle.loads(coordinator.ask("job"))
    plan, journal = job.plan(), Journal(job.work, own_index=True)
    gateway = ClusterGateway(plan.in_use, journal, plan.spec.limits.cost, coordinator)

    def close_with_the_run() -> None:
        gateway.stop_with_the_run()  # also when the driver is killed, so no model is left in a worker's memory
        with _changed:
            _changed.wait_for(lambda: _batches[coordinator] == 0)
            del _batches[coordinator]
            context = _contexts.pop(coordinator)
        context.close()

    threading.Thread(target=close_with_the_run, daemon=True).start()
    return StageContext(plan, job.work, journal, gateway)
