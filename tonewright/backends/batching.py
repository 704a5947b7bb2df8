"""Gather the requests of many threads into batches for one model."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Options = TypeVar("Options", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(eq=False)
class _Request(Generic[Options, Item, Result]):
    options: Options
    item: Item
    outcome: Future[Result] = field(default_factory=Future)


class Batcher(Generic[Options, Item, Result]):
    """Runs one batch at a time, of the requests that arrived during the last one. So a lone request never waits."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Request[Options, Item, Result]] = []
        self._is_running = False

    def submit(
        self, run: Callable[[Options, list[Item]], list[Result]], options: Options, item: Item, batch_size: int
    ) -> Result:
        """The item's result. `run` is given it together with other threads' items that have the same options."""
        request = _Request[Options, Item, Result](options, item)
        with self._changed:
            self._waiting.append(request)
        while batch := self._next_batch(request, batch_size):
            try:
                self._run(run, batch)
            finally:
                with self._changed:
                    self._waiting[:0] = [each for each in batch if not each.outcome.done()]  # after an interrupt
                    self._is_running = False
                    self._changed.notify_all()
        return request.outcome.result()

    def _next_batch(self, own: _Request[Options, Item, Result], size: int) -> list[_Request[Options, Item, Result]]:
        """Wait until the model is free, and take the oldest requests. Gives none once `own` has been answered."""
        with self._changed:
            self._changed.wait_for(lambda: own.outcome.done() or not self._is_running)
            if own.outcome.done():
                return []
            batch = [each for each in self._waiting if each.options == self._waiting[0].options][:size]
            self._waiting = [each for each in self._waiting if each not in batch]
            self._is_running = True
            return batch

    def _run(
        self, run: Callable[[Options, list[Item]], list[Result]], batch: list[_Request[Options, Item, Result]]
    ) -> None:
        """A batch that fails is run again item by item, so that one bad item, or a full GPU, fails no other."""
        try:
            answered = list(zip(batch, run(batch[0].options, [each.item for each in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0].outcome.set_exception(error)
                return
        else:
            for request, result in answered:
                request.outcome.set_result(result)
            return
        for request in batch:  # out here the error is freed, and with it the failed batch's tensors
            self._run(run, [request])
