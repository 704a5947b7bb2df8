"""Move batches of drafts through the stages, with a bounded number of batches at work.

Batches run at once, and are still taken in the order they were formed, which Prefect cannot do: every slot, then each
round of retries. So the same duplicate wins whatever the batch size, concurrency or timing.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from itertools import islice
from typing import Protocol

from tonewright.pipeline.stages.context import Stage
from tonewright.pipeline.stages.draft import Draft

WINDOW = 8
PendingBatch = Future[list[Draft]]
InOrder = Callable[[list[Draft]], list[Draft]]  # a step that compares drafts, and so sees each batch in turn, here


class Executor(Protocol):
    """Runs a stage on a batch: in threads of this process, or on a cluster."""

    window: int  # how many batches keep it busy

    def submit(self, stage: Stage, drafts: list[Draft]) -> PendingBatch: ...

    def poll(self) -> None:
        """Bring the gateway's counts up to date, and raise if the work cannot go on."""

    def has_remote_in_flight(self) -> bool:
        """Whether a request to a remote back end may still be in flight. Any thread may ask."""


class BatchScheduler:
    """Feeds drafts to `stages` in turn, and each finished one to `on_result`, which may give it back for a retry."""

    def __init__(
        self,
        executor: Executor,
        stages: Sequence[Stage | InOrder],
        on_result: Callable[[Draft], Draft | None],
        batch_size: int,
    ) -> None:
        self._executor, self._stages, self._on_result, self._batch_size = executor, stages, on_result, batch_size
        self._running: list[deque[PendingBatch]] = [deque() for _ in stages]
        self._retries: deque[Draft] = deque()
        self._woken = threading.Event()

    def run(self, drafts: Iterator[Draft], on_tick: Callable[[], None]) -> None:
        while True:
            self._woken.clear()
            while sum(map(len, self._running)) < self._executor.window and (batch := self._next_batch(drafts)):
                self._advance(batch, 0)
            self._executor.poll()
            on_tick()
            if not any(self._running):
                return
            for at, batches in enumerate(self._running):
                if batches and batches[0].done():
                    self._advance(batches.popleft().result(), at + 1)
                    break
            else:
                self._woken.wait(0.5)

    def _advance(self, batch: list[Draft], start: int) -> None:
        for at, stage in enumerate(self._stages[start:], start):
            if isinstance(stage, Stage):
                self._running[at].append(pending := self._executor.submit(stage, batch))
                pending.add_done_callback(lambda _: self._woken.set())
                return
            batch = stage(batch)
        self._retries.extend(filter(None, map(self._on_result, batch)))

    def _next_batch(self, drafts: Iterator[Draft]) -> list[Draft]:
        batch = list(islice(drafts, self._batch_size))
        while self._retries and len(batch) < self._batch_size:
            batch.append(self._retries.popleft())
        return batch
