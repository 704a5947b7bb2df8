"""One worker process, as the build's own process sees it."""

import os
import pickle
import socket
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from itertools import count
from typing import Any

from tonewright.backends.concurrency import Priority
from tonewright.flows.job import Cause, as_error
from tonewright.flows.processes.channel import Channel
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft


class WorkerHandle:
    """Starts a worker, sends it batches, and gives it request slots from this process's own back ends.

    A message called `name` from the worker is handled by `_on_name`, in one thread.
    """

    def __init__(self, context: StageContext, job: bytes, on_log: Callable[[int, str], None]) -> None:
        self._gateway, self._backends, self._on_log = context.gateway, context.plan.in_use, on_log
        self.is_ready = self.is_gone = False
        self.cpu_seconds = 0.0
        self._lock, self._numbers = threading.Lock(), count()
        self._batches: dict[int, Future[bytes | None]] = {}
        self._held: Counter[int] = Counter()  # request slots, by the back end's index in the plan
        self._totals: Counter[str] = Counter()
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tonewright.flows.processes.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                start_new_session=True,  # so that Ctrl-C reaches only the build's process
            )
        self._channel = Channel(ours)
        self._reader = threading.Thread(target=self._read, args=(job,), daemon=True)
        self._reader.start()

    @property
    def has_requests_in_flight(self) -> bool:
        with self._lock:
            return self._held.total() > 0

    def run(self, stage: Stage, drafts: list[Draft]) -> list[Draft] | None:
        """The stage's result. It is None if the worker has died, or if it failed and so stopped the gateway."""
        with self._lock:
            if self.is_gone:
                return None
            outcome = self._batches[number := next(self._numbers)] = Future()
        self._channel.send("batch", number, pickle.dumps((stage, drafts)))
        return pickle.loads(result) if (result := outcome.result()) else None

    def stop(self) -> None:
        """Have it start no more requests."""
        if self.is_ready:
            self._channel.send("stop")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._reader.join()
        self._channel.close()

    def _read(self, job: bytes) -> None:
        try:
            self._channel.send(job)
            for name, *arguments in self._channel.messages():
                getattr(self, f"_on_{name}")(*arguments)
        finally:
            with self._lock:
                self.is_ready, self.is_gone = False, True
                held, self._held = self._held, Counter()
            for index in held.elements():
                self._backends[index].limits_owner.request_slots.release()
            for outcome in self._batches.values():
                outcome.set_result(None)

    def _on_ready(self) -> None:
        self.is_ready = True

    def _on_acquire(self, ticket: int, index: int, priority: Priority) -> None:
        def take() -> bool:
            with self._lock:
                if self.is_gone:
                    return False
                self._held[index] += 1
                spent_by_others = self._gateway.total("cost") - self._totals["cost"]
            self._channel.send("answer", ticket, (self._gateway.stopped_by is not None, spent_by_others))
            return True

        self._backends[index].limits_owner.request_slots.request(priority, take)

    def _on_release(self, index: int, totals: dict[str, Any]) -> None:
        self._count(totals)  # first, so that the next request is held to the cost of this one
        with self._lock:
            self._held[index] -= 1
        self._backends[index].limits_owner.request_slots.release()

    def _on_book(self, ticket: int, index: int) -> None:
        self._channel.send("answer", ticket, self._backends[index].pace.book())

    def _on_stop(self, cause: Cause) -> None:
        self._gateway.stop(as_error(cause))

    def _on_finished(self, number: int, result: bytes | None, totals: dict[str, Any], cpu_seconds: float) -> None:
        self._count(totals)
        self.cpu_seconds = cpu_seconds
        self._batches.pop(number).set_result(result)

    def _count(self, totals: dict[str, Any]) -> None:
        """Totals only grow, so the order in which they arrive does not matter."""
        with self._lock:
            self._gateway.add(Counter(totals) - self._totals)
            self._totals |= Counter(totals)
