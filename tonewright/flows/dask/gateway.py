"""A worker's gateway, which takes its limits, its budget and its stop from the run's coordinator."""

import asyncio
import concurrent.futures
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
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


@dataclass(frozen=True)
class CoordinatorClient:
    """Calls a run's coordinator from any thread of a worker."""

    worker: Any
    run: str

    def ask(self, method: str, **arguments: Any) -> Any:
        async def send() -> Any:
            handler = getattr(self.worker.scheduler, self.run)
            return await handler(method=method, worker=self.worker.address, arguments=arguments)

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
    """A `ModelGateway` whose concurrency, rate and cost limits count the requests of every worker."""

    def __init__(
        self, backends: list[Backend], journal: Journal, cost_limit: float | None, client: CoordinatorClient
    ) -> None:
        super().__init__(backends, journal, cost_limit)
        self._coordinator = client
        # One thread a back end waits at the scheduler, or the waiting would use up the worker's connections.
        self._queues = [PrioritySemaphore(1) for _ in backends]
        for backend in backends:
            if backend.pace.per_minute:
                backend.pace.book = partial(client.ask, "book", backend=backends.index(backend.limits_owner))

    def stop(self, cause: BaseException) -> None:
        if self.stopped_by is None:
            self._coordinator.stop(cause)  # first, so that the coordinator hears the cause before any of its effects
        super().stop(cause)

    def stop_with_the_run(self) -> None:
        """Wait until the coordinator stops the run, then stop. It is not told in turn, since it may be gone."""
        try:
            super().stop(as_error(self._coordinator.ask("until_stopped")))
        except Disconnected as error:
            self.stop(error)

    @contextmanager
    def _request_slot(self, backend: Backend) -> Iterator[None]:
        # Each worker has its own copy of a local model, and so its own slots.
        is_shared = backend in self._backends and not backend.runs_locally
        index = self._backends.index(backend.limits_owner) if is_shared else None
        try:
            with backend.request_slot() if index is None else self._shared_slot(index):
                yield
        finally:
            self._coordinator.ask("report", totals=self.totals(), release=index)

    @contextmanager
    def _shared_slot(self, index: int) -> Iterator[None]:
        with self._queues[index].acquire():
            cause, spent = self._coordinator.ask("acquire", backend=index, priority=thread_priority())
        self.elsewhere["cost"] = max(spent, self.elsewhere["cost"])
        if cause:
            raise as_error(cause)
        yield
