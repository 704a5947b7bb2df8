"""Run batches in this process, and move them to worker processes once it is the bound of a long build."""

import logging
import pickle
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from tonewright.backends.base import Backend
from tonewright.backends.endpoint import RemoteBackend
from tonewright.backends.rate_limit import RUN_STOPPED
from tonewright.errors import StoppedShort
from tonewright.flows.executor import TaskExecutor
from tonewright.flows.job import Job
from tonewright.flows.processes.handle import WorkerHandle
from tonewright.flows.tracking import Tracker
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.scheduler import WINDOW
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.pipeline.stats import BuildStats
from tonewright.qc.checks.content import ContentCheck

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 3.0
_BUSY = 0.75  # of a core, for each process that runs batches
_WORTH_STARTING = 20.0  # seconds left, against about 3 in which a worker starts and loads its libraries


class Look(NamedTuple):
    """How far a build is at one moment."""

    seconds: float
    cpu_seconds: float  # of the processes that run batches
    rows: int


def workers_wanted(before: Look, now: Look, rows_left: int, workers: int, cores: int) -> int:
    """Twice the processes, up to one a core, if those that run the batches were busy and enough work is left."""
    seconds, rows = now.seconds - before.seconds, now.rows - before.rows
    is_busy = now.cpu_seconds - before.cpu_seconds >= _BUSY * seconds * max(workers, 1)
    is_long = rows > 0 and rows_left * seconds / rows >= _WORTH_STARTING
    return min(cores, 2 * max(workers, 1)) if is_busy and is_long and cores > 1 else workers


def needs_no_local_model(plan: BuildPlan, stage: Stage) -> bool:
    """Whether every model of the stage is on a server. A user's own check or back end may hold one, so it counts."""
    backends, checks = plan.backends, plan.backends.checks
    hears_clips = stage.name == "speak" or any(split.settings.source for split in plan.splits.values())
    generators = backends.tts if stage.name == "speak" else backends.llms
    used: list[Backend | None] = [*generators.values(), backends.judge if stage.name == "write" else None]
    used += [check.backend for check in checks.scripts if not isinstance(check, ContentCheck)]  # that is plain code
    used += [check.backend for check in checks.clips if hears_clips]
    return all(isinstance(backend, RemoteBackend) for backend in plan.in_use if backend in used)


@contextmanager
def local_executor(context: StageContext, tracker: Tracker, stats: BuildStats) -> Iterator[TaskExecutor]:
    executor = ProcessExecutor(context, tracker, stats)
    try:
        with executor.threads:
            try:
                yield executor
            finally:
                for worker in executor.workers:
                    worker.stop()
    finally:
        for worker in executor.workers:
            worker.close()
    if executor.workers:
        context.journal.catch_up()


class ProcessExecutor(TaskExecutor):
    """A stage with a local model always runs in this process, where the model is loaded once and has all the cores."""

    def __init__(self, context: StageContext, tracker: Tracker, stats: BuildStats) -> None:
        super().__init__(context, tracker)
        self.workers: list[WorkerHandle] = []
        self._stats, self._lock = stats, threading.Lock()
        self._is_movable: dict[str, bool] = {}  # for each stage so far
        self._batches: Counter[WorkerHandle] = Counter()
        self._logged: set[str] = set()
        self._last_look: Look | None = None

    def run(self, stage: Stage, drafts: list[Draft]) -> list[Draft]:
        with self._lock:
            if stage.name not in self._is_movable:
                self._is_movable[stage.name] = needs_no_local_model(self.context.plan, stage)
            ready = [worker for worker in self.workers if worker.is_ready and self._is_movable[stage.name]]
            if worker := min(ready, key=self._batches.__getitem__, default=None):
                self._batches[worker] += 1
        if worker:
            result = worker.run(stage, drafts)
            with self._lock:
                self._batches[worker] -= 1
            if result is not None:
                return result
            if self.context.gateway.stopped_by:
                raise StoppedShort(RUN_STOPPED)
            self._log_once(logging.WARNING, "A worker process died, perhaps for lack of memory. The build goes on.")
        if self.workers:
            self.context.journal.catch_up()
        return super().run(stage, drafts)

    def poll(self) -> None:
        if cause := self.context.gateway.stopped_by:
            raise cause
        with self._lock:
            is_movable = list(self._is_movable.values())
        if (stated := self.context.plan.spec.engine.processes) is not None:
            self._start(stated if stated > 1 and any(is_movable) else 0)
        elif is_movable and all(is_movable):  # a local model would pass for a busy process
            self._start(self._wanted())
        self.window = WINDOW + 2 * len(self.workers)

    def has_remote_in_flight(self) -> bool:
        return super().has_remote_in_flight() or any(worker.has_requests_in_flight for worker in self.workers)

    def _wanted(self) -> int:
        workers, before = len(self.workers), self._last_look
        is_too_soon = before and time.monotonic() - before.seconds < _SECONDS_BETWEEN_LOOKS
        # The first batches include loading libraries, which says nothing of the rest.
        is_warm = self._stats.accepted() > self._stats.kept and all(worker.cpu_seconds for worker in self.workers)
        if is_too_soon or not is_warm:
            return workers
        cpu = sum(worker.cpu_seconds for worker in self.workers) if workers else time.process_time()
        now = self._last_look = Look(time.monotonic(), cpu, self._stats.accepted())
        rows_left = sum(self._stats.sizes.values()) - now.rows
        return workers_wanted(before, now, rows_left, workers, self._cores) if before else workers

    def _start(self, workers: int) -> None:
        while len(self.workers) < workers:
            self.workers.append(WorkerHandle(self.context, self._job, self._log_once))
            self._last_look = None

    @cached_property
    def _job(self) -> bytes:
        return pickle.dumps(Job.announce(uuid.uuid4().hex, self.context.work, self.context.plan))

    @cached_property
    def _cores(self) -> int:
        import joblib  # it allows for a container's quota

        return int(joblib.cpu_count())

    def _log_once(self, level: int, message: str) -> None:
        """Each worker finds out the same things about a server."""
        if message not in self._logged:
            self._logged.add(message)
            log.log(level, "%s", message)
