"""A batch on a Dask worker. The worker's first batch of a run opens a workshop, which lasts until the run ends."""

import logging
import pickle
import threading
from contextlib import suppress

from distributed import get_worker

from tonewright.errors import TonewrightError
from tonewright.flows.dask.gateway import ClusterGateway, CoordinatorClient, Disconnected
from tonewright.flows.dask.job import Job, as_cause, as_error
from tonewright.pipeline.stages.context import StageContext
from tonewright.schemas.engine import StageName
from tonewright.store.journal import Journal

log = logging.getLogger(__name__)

_sessions: dict[tuple[str, str], "_WorkerSession"] = {}
_changed = threading.Condition()


def work_on(run: str, stage: StageName, drafts: bytes) -> bytes:
    """Drafts travel pickled, so that neither Prefect nor Dask walks through them. They name audio by hash."""
    line = CoordinatorClient(get_worker(), run)
    if cause := line.ask("begin"):
        raise as_error(cause)
    session = None
    try:
        session = _WorkerSession.join(line, run)
        session.context.journal.catch_up()  # with whatever a lost worker had finished of this batch
        work, batch = pickle.loads(drafts)
        return pickle.dumps(work.run(session.context, batch))
    except Exception as error:
        if not isinstance(error, TonewrightError):
            log.exception("A %s batch failed", stage)
        line.stop(error)
        cause = as_cause(error, line.worker.address)
    finally:
        with suppress(Disconnected):
            line.ask("end", totals=session.context.gateway.totals() if session else {})
        if session:
            session.leave()
    raise as_error(cause)  # out here, nothing is chained to it


class _WorkerSession:
    def __init__(self, line: CoordinatorClient, key: tuple[str, str]) -> None:
        job: Job = pickle.loads(line.ask("job"))
        plan = job.plan()
        journal = Journal(job.work, own_index=True)
        gateway = ClusterGateway(plan.in_use, journal, plan.spec.limits.cost, line)
        self.context = StageContext(plan, job.work, journal, gateway)
        self._batches = 0
        threading.Thread(target=self._close_with_the_run, args=(gateway, key), daemon=True).start()

    @staticmethod
    def join(line: CoordinatorClient, run: str) -> "_WorkerSession":
        key = (run, line.worker.address)
        with _changed:
            if key not in _sessions:
                _sessions[key] = _WorkerSession(line, key)
            _sessions[key]._batches += 1
            return _sessions[key]

    def leave(self) -> None:
        with _changed:
            self._batches -= 1
            _changed.notify_all()

    def _close_with_the_run(self, gateway: ClusterGateway, key: tuple[str, str]) -> None:
        """The coordinator also stops when the driver is killed, so no model is left in a worker's memory."""
        gateway.stop_with_the_run()
        with _changed:
            _changed.wait_for(lambda: self._batches == 0)
            del _sessions[key]
        self.context.close()
