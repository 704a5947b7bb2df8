"""A batch on a Dask worker. The worker's first batch of a run opens a workshop, which lasts until the run ends."""

import logging
import pickle
import threading
from contextlib import suppress

from distributed import get_worker

from tonewright.errors import TonewrightError
from tonewright.flows.cluster.job import Job, as_cause, as_error
from tonewright.flows.cluster.shared_caller import CutOff, Line, SharedCaller
from tonewright.pipeline.speak import speak_batch
from tonewright.pipeline.workshop import Workshop
from tonewright.pipeline.write import write_batch
from tonewright.schemas.engine import Stage
from tonewright.store.journal import Journal

log = logging.getLogger(__name__)

_STAGES = {"write": write_batch, "speak": speak_batch}
_benches: dict[tuple[str, str], "_Bench"] = {}
_changed = threading.Condition()


def work_on(run: str, stage: Stage, drafts: bytes) -> bytes:
    """Drafts travel pickled, so that neither Prefect nor Dask walks through them. They name audio by hash."""
    line = Line(get_worker(), run)
    if cause := line.ask("begin"):
        raise as_error(cause)
    bench = None
    try:
        bench = _Bench.join(line, run)
        bench.shop.journal.catch_up()  # with whatever a lost worker had finished of this batch
        return pickle.dumps(_STAGES[stage](bench.shop, pickle.loads(drafts)))
    except Exception as error:
        if not isinstance(error, TonewrightError):
            log.exception("A %s batch failed", stage)
        line.stop(error)
        cause = as_cause(error, line.worker.address)
    finally:
        with suppress(CutOff):
            line.ask("end", totals=bench.shop.caller.totals() if bench else {})
        if bench:
            bench.leave()
    raise as_error(cause)  # out here, nothing is chained to it


class _Bench:
    def __init__(self, line: Line, key: tuple[str, str]) -> None:
        job: Job = pickle.loads(line.ask("job"))
        blueprint = job.blueprint()
        journal = Journal(job.work, own_index=True)
        caller = SharedCaller(blueprint.backends(), journal, blueprint.spec.limits.cost, line)
        self.shop = Workshop(blueprint, job.work, caller)
        self._batches = 0
        threading.Thread(target=self._close_with_the_run, args=(caller, key), daemon=True).start()

    @staticmethod
    def join(line: Line, run: str) -> "_Bench":
        key = (run, line.worker.address)
        with _changed:
            if key not in _benches:
                _benches[key] = _Bench(line, key)
            _benches[key]._batches += 1
            return _benches[key]

    def leave(self) -> None:
        with _changed:
            self._batches -= 1
            _changed.notify_all()

    def _close_with_the_run(self, caller: SharedCaller, key: tuple[str, str]) -> None:
        """The ledger also stops when the driver is killed, so no model is left in a worker's memory."""
        caller.stop_with_the_run()
        with _changed:
            _changed.wait_for(lambda: self._batches == 0)
            del _benches[key]
        self.shop.close()
