"""What one run's workers must agree on: seats, pace, totals, and whether to go on.

It lives in the scheduler, which knows when a worker or the driver has died, and runs on its one thread.
"""

import asyncio
import heapq
from collections import Counter, defaultdict
from itertools import count
from typing import Any

from distributed import SchedulerPlugin

from tonewright.backends.rate_limit import RequestSchedule
from tonewright.flows.dask.sampling import stop_unsafe_sampling

Cause = tuple[str, str]  # an error's class and message


class Coordinator(SchedulerPlugin):  # type: ignore[misc]
    """Each public method is a question that `run` answers. A back end goes by its place in the plan."""

    def __init__(self, run: str, driver: str, job: bytes, seats: list[int], per_minute: list[float | None]) -> None:
        self.name = run
        self._driver, self._job, self._seats, self._per_minute = driver, job, seats, per_minute

    def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._timetables = [RequestSchedule(rate) if rate else None for rate in self._per_minute]
        self._held: list[Counter[str]] = [Counter() for _ in self._seats]
        self._waiting: list[list[tuple[Any, int, str, asyncio.Future[None]]]] = [[] for _ in self._seats]
        self._arrivals = count()
        self._batches: Counter[str] = Counter()
        self._reported: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._totals: Counter[str] = Counter()
        self._cause: Cause | None = None
        self._stopped, self._drained = asyncio.Event(), asyncio.Event()
        self._errands: set[asyncio.Future[None]] = set()
        scheduler.handlers[self.name] = self._answer
        for worker in scheduler.workers:
            self.add_worker(scheduler, worker)

    def add_worker(self, scheduler: Any, worker: str) -> None:
        errand = asyncio.ensure_future(stop_unsafe_sampling(scheduler, worker))  # a stalled worker must hold up nobody
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)

    def remove_worker(self, scheduler: Any, worker: str, **_: Any) -> None:
        for counter in (self._batches, *self._held):
            del counter[worker]
        self._move_on()

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._driver:
            self._closing = asyncio.ensure_future(self._close())

    async def job(self, worker: str) -> bytes:
        return self._job

    async def begin(self, worker: str) -> Cause | None:
        if self._cause is None:
            self._batches[worker] += 1
        return self._cause

    async def end(self, worker: str, totals: dict[str, float]) -> None:
        self._batches[worker] -= 1
        await self.report(worker, totals)

    async def take(self, worker: str, backend: int, rank: list[int]) -> tuple[Cause | None, float]:
        """Wait for a seat. Gives why the run has stopped, if it has, and what the other workers have spent."""
        seated = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting[backend], (tuple(rank), next(self._arrivals), worker, seated))
        self._move_on()
        await seated
        return self._cause, self._totals["cost"] - self._reported[worker]["cost"]

    async def report(self, worker: str, totals: dict[str, float], freed: int | None = None) -> None:
        """A worker's totals only grow, so reports may arrive in any order."""
        news = Counter(totals) - self._reported[worker]
        self._reported[worker].update(news)
        self._totals.update(news)
        if freed is not None:
            self._held[freed][worker] -= 1
        self._move_on()

    async def book(self, worker: str, backend: int) -> float:
        return timetable.book() if (timetable := self._timetables[backend]) else 0.0

    async def stop(self, worker: str | None, cause: Cause) -> None:
        self._cause = self._cause or cause
        self._stopped.set()
        self._move_on()

    async def until_stopped(self, worker: str) -> Cause | None:
        await self._stopped.wait()
        return self._cause

    async def status(self, worker: None) -> dict[str, Any]:
        workers = [state.resources for state in self._scheduler.workers.values()]
        return {"cause": self._cause, "totals": dict(self._totals), "workers": workers, "over": self._drained.is_set()}

    async def _answer(self, question: str, worker: str | None, details: dict[str, Any]) -> list[Any] | None:
        """None for a worker that was given up for dead: its seats have gone to others."""
        if not self._is_known(worker):
            return None
        answer = await getattr(self, question)(worker, **details)
        return [answer] if self._is_known(worker) else None

    def _is_known(self, worker: str | None) -> bool:
        return worker is None or worker in self._scheduler.workers

    def _move_on(self) -> None:
        for seats, held, waiting in zip(self._seats, self._held, self._waiting, strict=True):
            while waiting and (self._cause or held.total() < seats):
                *_, worker, seated = heapq.heappop(waiting)
                if self._is_known(worker):
                    held[worker] += 1
                if not seated.done():
                    seated.set_result(None)
        if self._cause and self._batches.total() <= 0:
            self._drained.set()

    async def _close(self) -> None:
        await self.stop(None, ("StoppedShort", "The build's command has ended."))
        await self._drained.wait()
        del self._scheduler.handlers[self.name]
        self._scheduler.remove_plugin(self.name)
