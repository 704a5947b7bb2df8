"""The state that one run's workers share: request slots, rate limits, totals, and whether the run has stopped.

It is a scheduler plugin, because the scheduler knows at once when a worker or the driver has died. Dask's own
`Semaphore` has no priorities, and frees a dead worker's slots only after a timeout.
"""

import asyncio
import heapq
import pickle
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from distributed import SchedulerPlugin

from tonewright.backends.rate_limit import RateLimiter
from tonewright.flows.job import Cause

STREAM_OP = "tonewright"  # names our messages among Dask's own; see channel.py


class Coordinator(SchedulerPlugin):  # type: ignore[misc]
    """Workers and the driver call its async methods by name. A back end is known by its index in the plan.

    `limits` holds each back end's concurrency and requests a minute. All methods run on the scheduler's one thread.
    """

    def __init__(self, run: str, driver: str, job: bytes, limits: list[tuple[int, float | None]]) -> None:
        self.name, self._driver, self._job, self._limits = run, driver, job, limits

    def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._rates = [RateLimiter(per_minute) for _, per_minute in self._limits]
        self._held: list[Counter[str]] = [Counter() for _ in self._limits]  # request slots, by worker
        self._waiting: list[list[tuple[Any, int, str, asyncio.Event]]] = [[] for _ in self._limits]
        self._arrivals = count()
        self._batches: Counter[str] = Counter()
        self._totals: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by worker
        self._cause: Cause | None = None
        self._stopped = asyncio.Event()
        scheduler.handlers[self.name] = self.handle  # for the driver
        # Shared by all runs and never removed, since Dask drops a worker that sends a message with no handler.
        scheduler.stream_handlers[STREAM_OP] = partial(scheduler.loop.add_callback, _answer_worker, scheduler)
        for worker in scheduler.workers:
            self.add_worker(scheduler, worker)

    def add_worker(self, scheduler: Any, worker: str) -> None:
        # What `Client.run` sends. A worker plugin would keep any worker that lacks Tonewright from joining.
        message = {"op": "run", "function": pickle.dumps(_stop_profiler)}
        scheduler.loop.add_callback(scheduler.broadcast, msg=message, workers=[worker], on_error="ignore")

    def remove_worker(self, scheduler: Any, worker: str, **_: Any) -> None:
        for counter in (self._batches, *self._held):
            del counter[worker]
        self._grant_slots()

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._driver:
            scheduler.loop.add_callback(self._close)

    async def job(self, worker: str) -> bytes:
        return self._job

    async def begin_batch(self, worker: str) -> Cause | None:
        if self._cause is None:
            self._batches[worker] += 1
        return self._cause

    async def end_batch(self, worker: str, totals: dict[str, float]) -> None:
        self._batches[worker] -= 1
        await self.report(worker, totals)

    async def acquire(self, worker: str, backend: int, priority: list[int]) -> tuple[Cause | None, float]:
        """Wait for a request slot. Gives why the run has stopped, if it has, and what the other workers have spent."""
        granted = asyncio.Event()
        heapq.heappush(self._waiting[backend], (tuple(priority), next(self._arrivals), worker, granted))
        self._grant_slots()
        await granted.wait()
        return self._cause, sum(totals["cost"] for other, totals in self._totals.items() if other != worker)

    async def report(self, worker: str, totals: dict[str, float], release: int | None = None) -> None:
        """Take a worker's totals, and free its slot at the back end `release`. Totals only grow, so order is free."""
        self._totals[worker] |= Counter(totals)
        if release is not None:
            self._held[release][worker] -= 1
            self._grant_slots()

    async def book(self, worker: str, backend: int) -> float:
        return self._rates[backend].book()

    async def stop(self, worker: str | None, cause: Cause) -> None:
        self._cause = self._cause or cause
        self._stopped.set()
        self._grant_slots()

    async def until_stopped(self, worker: str, seconds: float) -> Cause | None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
        return self._cause

    async def status(self, worker: None) -> dict[str, Any]:
        scheduler = self._scheduler
        unplaced = (str(task.key) for task in (*scheduler.unrunnable, *([] if scheduler.running else scheduler.queued)))
        return {
            "cause": self._cause,
            "totals": dict(sum(self._totals.values(), Counter[str]())),
            "workers": len(scheduler.workers),
            "stage_without_worker": next((key.partition("-")[0] for key in unplaced if self.name in key), None),
            "drained": self._batches.total() <= 0,
        }

    async def handle(self, method: str, worker: str | None, arguments: dict[str, Any]) -> list[Any] | None:
        """The method's result in a list, or None for a worker that Dask has given up: its slots went to others."""
        if not self._is_known(worker):
            return None
        result = await getattr(self, method)(worker, **arguments)
        return [result] if self._is_known(worker) else None

    def _is_known(self, worker: str | None) -> bool:
        return worker is None or worker in self._scheduler.workers

    def _grant_slots(self) -> None:
        for (concurrency, _), held, waiting in zip(self._limits, self._held, self._waiting, strict=True):
            while waiting and (self._cause or held.total() < concurrency):
                *_, worker, granted = heapq.heappop(waiting)
                held[worker] += self._is_known(worker)
                granted.set()

    async def _close(self) -> None:
        await self.stop(None, ("StoppedShort", "The build's command has ended."))
        while self._batches.total() > 0:
            await asyncio.sleep(0.1)
        del self._scheduler.handlers[self.name]
        self._scheduler.remove_plugin(self.name)


async def _answer_worker(
    scheduler: Any, worker: str, run: str, method: str, arguments: dict[str, Any], number: int | None
) -> None:
    """Pass a worker's message to its run's coordinator. One with a `number` is answered; with None after the run."""
    coordinator, answer = scheduler.plugins.get(run), None
    try:
        answer = coordinator and await coordinator.handle(method, worker, arguments)
    finally:
        if number is not None and worker in scheduler.workers:
            scheduler.worker_send(worker, {"op": STREAM_OP, "number": number, "answer": answer})


def _stop_profiler(dask_worker: Any) -> None:
    """On Python 3.11, Dask's stack sampling can freeze a worker that starts threads, as every batch does.

    See https://github.com/python/cpython/issues/116969.
    """
    if sys.version_info[:2] == (3, 11) and (sampler := dask_worker.periodic_callbacks.pop("profile", None)):
        sampler.stop()
