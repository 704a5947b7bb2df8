"""A worker's gateway, which takes its limits, its budget and its stop from the run's coordinator."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tonewright.backends.base import Backend
from tonewright.backends.concurrency import thread_priority
from tonewright.backends.gateway import ModelCall, ModelGateway, R
from tonewright.errors import BackendDown, BadOutput
from tonewright.flows.dask.channel import CoordinatorClient, Disconnected
from tonewright.flows.job import as_error
from tonewright.store.journal import Journal

_POLL_SECONDS = 1.0
_OUTAGE_SECONDS = 5.0  # without a word from the scheduler


class ClusterGateway(ModelGateway):
    """A `ModelGateway` whose concurrency, rate and cost limits count the requests of every worker."""

    def __init__(
        self, backends: list[Backend], journal: Journal, cost_limit: float | None, client: CoordinatorClient
    ) -> None:
        super().__init__(backends, journal, cost_limit)
        self._coordinator = client
        self._last_contact, self._last_outage_end = time.monotonic(), -math.inf
        for backend in backends:
            if backend.pace.per_minute:
                backend.pace.book = partial(client.ask, "book", backend=backends.index(backend.limits_owner))

    def stop(self, cause: BaseException) -> None:
        if self.stopped_by is None:
            self._coordinator.stop(cause)  # first, so that the coordinator hears the cause before any of its effects
        super().stop(cause)

    def stop_with_the_run(self) -> None:
        """Wait until the coordinator stops the run, then stop. The same polling notices outages of the network."""
        try:
            while not (cause := self._coordinator.ask("until_stopped", seconds=_POLL_SECONDS)):
                self._note_contact()
            super().stop(as_error(cause))
        except Disconnected as error:
            super().stop(error)

    def _make(self, call: ModelCall[R], make: Callable[[], R]) -> R:
        return super()._make(call, make if call.backend.runs_locally else partial(self._through_outages, make))

    def _through_outages(self, make: Callable[[], R]) -> R:
        """Repeat a request that failed while this worker was cut off, as neither input nor server is to blame."""
        while True:
            started = time.monotonic()
            try:
                return make()
            except (BackendDown, BadOutput):
                self._coordinator.ask("until_stopped", seconds=0)  # it answers once the network is back
                self._note_contact()
                if self._last_outage_end < started:
                    raise

    def _note_contact(self) -> None:
        with self._lock:
            now = time.monotonic()
            if now - self._last_contact > _OUTAGE_SECONDS:
                self._last_outage_end = now
            self._last_contact = now

    @contextmanager
    def _request_slot(self, backend: Backend) -> Iterator[None]:
        # Each worker has its own copy of a local model, and so its own slots.
        is_shared = backend in self._backends and not backend.runs_locally
        index = self._backends.index(backend.limits_owner) if is_shared else None
        try:
            with backend.request_slot() if index is None else self._shared_slot(index):
                yield
        finally:
            self._coordinator.tell("report", totals=self.totals(), release=index)

    @contextmanager
    def _shared_slot(self, index: int) -> Iterator[None]:
        cause, spent = self._coordinator.ask("acquire", backend=index, priority=thread_priority())
        self.elsewhere["cost"] = max(spent, self.elsewhere["cost"])
        if cause:
            raise as_error(cause)
        yield
