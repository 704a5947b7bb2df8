"""Run a build's batches: in this process, or on a Dask cluster."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import partial
from importlib.util import find_spec

from tonewright.flows.tracking import Tracker
from tonewright.pipeline.scheduler import WINDOW, PendingBatch
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft

MAX_WINDOW = 1024


def batch_name(stage: Stage, drafts: list[Draft]) -> str:
    """Such as "speak train 16-23": each split's first and last slot, and how many of the drafts are retries."""
    parts = []
    for split in dict.fromkeys(draft.slot.split for draft in drafts):
        first, *rest = sorted(draft.slot.index for draft in drafts if draft.slot.split == split)
        parts.append(f"{split} {first}-{rest[-1]}" if rest else f"{split} {first}")
    retries = sum(draft.attempt > 1 or draft.rewordings + draft.rechecks > 0 for draft in drafts)
    return f"{stage.name} {', '.join(parts)}" + (f" ({retries} retried)" if retries else "")


class TaskExecutor:
    """Runs each batch as a task of the tracker, in a thread of this process."""

    window = WINDOW

    def __init__(self, context: StageContext, tracker: Tracker) -> None:
        self.context, self._tracker = context, tracker
        self.threads = ThreadPoolExecutor(MAX_WINDOW)  # Prefect's own task runner keeps something of every task

    def submit(self, stage: Stage, drafts: list[Draft]) -> PendingBatch:
        as_task = partial(self._tracker.task, stage.name, batch_name(stage, drafts), partial(self.run, stage, drafts))
        return self.threads.submit(copy_context().run, as_task)  # the context names the flow run

    def run(self, stage: Stage, drafts: list[Draft]) -> list[Draft]:
        return stage.run(self.context, drafts)

    def poll(self) -> None:
        """Threads share the gateway, so there is nothing to gather."""

    def has_remote_in_flight(self) -> bool:
        return self.context.gateway.has_remote_in_flight()


def executor_for(context: StageContext, tracker: Tracker) -> AbstractContextManager[TaskExecutor]:
    """The executor that the spec's `engine` asks for. Leaving it waits for the requests in flight to be journalled."""
    if context.plan.spec.engine.kind == "local":
        return _local_executor(context, tracker)
    if not find_spec("distributed"):
        raise context.plan.file.error(("engine", "kind"), "needs an extra; run: pip install 'tonewright[dask]'")
    from tonewright.flows.dask.executor import dask_executor

    return dask_executor(context, tracker)


@contextmanager
def _local_executor(context: StageContext, tracker: Tracker) -> Iterator[TaskExecutor]:
    # A request waits for the GIL at every read and write, and the back end idles meanwhile.
    interval, executor = sys.getswitchinterval(), TaskExecutor(context, tracker)
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        with executor.threads:
            yield executor
    finally:
        sys.setswitchinterval(interval)
