"""A worker's gateway, whose seats, pace, budget and stop are the whole cluster's."""

import asyncio
import concurrent.futures
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from tonewright.backends.base import Backend
from tonewright.backends.concurrency import PrioritySemaphore, thread_priority
from tonewright.backends.gateway import ModelGateway
from tonewright.errors import StoppedShort
from tonewright.flows.dask.job import as_cause, as_error
from tonewright.store.journal import Journal


class Disconnected(StoppedShort):
    """The run is over, or this worker is no longer part of it."""


class CoordinatorClient:
    """From any thread of a worker to a run's coordinator."""

    def __init__(self, worker: Any, run: str) -> None:
        self.worker, self._run = worker, run

    def ask(self, question: str, **details: Any) -> Any:
        async def send() -> Any:
            handler = getattr(self.worker.scheduler, self._run)
            return await handler(question=question, worker=self.worker.address, details=details)

        # A worker that is being retired says nothing more, so that its batches go to others and the run goes on.
        with suppress(OSError, RuntimeError, concurrent.futures.CancelledError):
            if not self._is_closing():
                asked = asyncio.run_coroutine_threadsafe(send(), self.worker.loop.asyncio_loop)
                while not concurrent.futures.wait([asked], timeout=1).done and not self._is_closing():
                    pass
                if answer := asked.result(timeout=0):
                    return answer[0]
        raise Disconnected("It lost touch with the scheduler.")

    def stop(self, error: BaseException) -> None:
        with suppress(Disconnected):
            self.ask("stop", cause=as_cause(error, self.worker.address))

    def _is_closing(self) -> bool:
        return self.worker.status.name in ("closing", "closed", "failed")


class ClusterGateway(ModelGateway):
    def __init__(
        self, backends: list[Backend], journal: Journal, cost_limit: float | None, line: CoordinatorClient
    ) -> None:
        super().__init__(backends, journal, cost_limit)
        self._line = line
        # One thread a back end waits at the scheduler, or the waiting would use up the worker's connections.
        self._queues = [PrioritySemaphore(1) for _ in backends]
        for backend in backends:
            if backend.pace.per_minute:
                backend.pace.book = partial(line.ask, "book", backend=backends.index(backend.limits_owner))

    def stop(self, cause: BaseException) -> None:
        if self.stopped_by is None:
            self._line.stop(cause)  # first, so that the coordinator hears the cause before any of its effects
        super().stop(cause)

    def stop_with_the_run(self) -> None:
        """Waits for the coordinator to stop. It is not told so in turn, since by then it may be gone."""
        try:
            super().stop(as_error(self._line.ask("until_stopped")))
        except Disconnected as error:
            self.stop(error)

    @contextmanager
    def _request_slot(self, backend: Backend) -> Iterator[None]:
        # Each worker has its own copy of a local model.
        number = (
            self._backends.index(backend.limits_owner)
            if backend in self._backends and not backend.runs_locally
            else None
        )
        try:
            with backend.request_slot() if number is None else self._shared_seat(number):
                yield
        finally:
            self._line.ask("report", totals=self.totals(), freed=number)

    @contextmanager
    def _shared_seat(self, number: int) -> Iterator[None]:
        with self._queues[number].acquire():
            cause, spent = self._line.ask("take", backend=number, rank=thread_priority())
        self.elsewhere["cost"] = max(spent, self.elsewhere["cost"])
        if cause:
            raise as_error(cause)
        yield
