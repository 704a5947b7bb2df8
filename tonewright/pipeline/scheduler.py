"""Keep a bounded window of batches moving through the stages.

Batches run at once but are screened and settled in the order they were formed. Drafts are
therefore always met in one order (every slot, then each round of retries), whatever the batch
size, concurrency or timing, and that order decides which of two duplicates wins.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from tonewright.pipeline.stages.draft import Draft
from tonewright.schemas.engine import Stage

WINDOW = 8
Pending = Future[list[Draft]]  # a batch at work


class Executor(Protocol):
    """Whoever works on the batches."""

    window: int  # how many batches keep it busy

    def submit(self, stage: Stage, drafts: list[Draft]) -> Pending: ...
    def check(self) -> None:
        """Bring the gateway's counts up to date, and raise if the work cannot go on."""

    def has_remote_in_flight(self) -> bool:
        """Whether a request to a remote back end may still be in flight. Any thread may ask."""


@dataclass
class BatchScheduler:
    executor: Executor
    screen: Callable[[Draft], Draft]
    speaks: bool
    settle: Callable[[Draft], Draft | None]  # gives the retry, if one is due
    batch_size: int

    def run(self, fresh: Iterator[Draft], on_tick: Callable[[], None]) -> None:
        retries: deque[Draft] = deque()
        writing: deque[Pending] = deque()
        speaking: deque[Pending] = deque()
        woken = threading.Event()

        def watch(batch: Pending) -> Pending:
            batch.add_done_callback(lambda _: woken.set())
            return batch

        def settle_all(drafts: list[Draft]) -> None:
            retries.extend(filter(None, map(self.settle, drafts)))

        while True:
            woken.clear()
            while len(writing) + len(speaking) < self.executor.window and (drafts := self._next_batch(fresh, retries)):
                writing.append(watch(self.executor.submit("write", drafts)))
            self.executor.check()
            on_tick()
            if writing and writing[0].done():
                screened = [self.screen(draft) for draft in writing.popleft().result()]
                if self.speaks:
                    speaking.append(watch(self.executor.submit("speak", screened)))
                else:
                    settle_all(screened)
            elif speaking and speaking[0].done():
                settle_all(speaking.popleft().result())
            elif writing or speaking:
                woken.wait(0.5)
            else:
                return

    def _next_batch(self, fresh: Iterator[Draft], retries: deque[Draft]) -> list[Draft]:
        drafts = list(islice(fresh, self.batch_size))
        while retries and len(drafts) < self.batch_size:
            drafts.append(retries.popleft())
        return drafts
