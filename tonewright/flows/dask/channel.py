"""How a worker talks to its run's coordinator: over Dask's own stream between that worker and the scheduler.

The stream keeps messages in order and sends them in batches. It also lasts exactly as long as the worker is part of the
cluster, so no message is lost while the scheduler still counts on that worker.
"""

import itertools
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tonewright.errors import StoppedShort
from tonewright.flows.dask.coordinator import STREAM_OP
from tonewright.flows.job import as_cause

_numbers = itertools.count()
_unanswered: dict[int, Future[Any]] = {}  # of every run on this worker


class Disconnected(StoppedShort):
    """The run is over, or this worker is no longer part of it."""


@dataclass(frozen=True)
class CoordinatorClient:
    """Calls the methods of a run's `Coordinator`, from any thread of a worker."""

    worker: Any
    run: str

    def ask(self, method: str, **arguments: Any) -> Any:
        """Wait for the method's result, however long the network is down, until Dask closes this worker."""
        self.worker.stream_handlers[STREAM_OP] = _take_answer
        answer = _unanswered[number := next(_numbers)] = Future[Any]()
        self._send(method, arguments, number)
        while not (answer.done() or self._is_closing()):
            with suppress(TimeoutError):
                answer.result(timeout=1)
        del _unanswered[number]
        if answer.done() and answer.result():
            return answer.result()[0]
        raise Disconnected("It lost touch with the scheduler.")

    def tell(self, method: str, **arguments: Any) -> None:
        """Call the method without waiting."""
        self._send(method, arguments, None)

    def stop(self, error: BaseException) -> None:
        self.tell("stop", cause=as_cause(error, self.worker.address))

    def _send(self, method: str, arguments: dict[str, Any], number: int | None) -> None:
        # A worker that is closing says nothing more, so that its batches go to others and the run goes on.
        if not self._is_closing():
            message = {"op": STREAM_OP, "run": self.run, "method": method, "arguments": arguments, "number": number}
            self.worker.loop.add_callback(self.worker.batched_send, message)

    def _is_closing(self) -> bool:
        return self.worker.status.name in ("closing", "closed", "failed")


def _take_answer(number: int, answer: Any) -> None:
    if waiting := _unanswered.get(number):
        waiting.set_result(answer)
