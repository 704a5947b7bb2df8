"""Run a build's steps and batches as Prefect tasks. A batch's work is done in this process or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache, partial
from importlib.util import find_spec
from typing import Any, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from tonewright.pipeline.scheduler import WINDOW, PendingBatch
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft

T = TypeVar("T")
MAX_WINDOW = 1024


def run_as_task(name: str, run_name: str, work: Callable[[], T]) -> T:
    """Call `work` as a Prefect task run. Prefect is not given the result, or it would keep a state for each batch."""
    results: list[T] = []
    _task(name)(run_name, opaque(lambda: results.append(work())))
    return results.pop()


@cache
def _task(name: str) -> Any:
    # All reuse is left to the journal.
    @task(name=name, task_run_name="{run_name}", cache_policy=NO_CACHE, persist_result=False)
    def call(run_name: str, work: Callable[[], None]) -> None:
        work()

    return call


def batch_name(stage: Stage, drafts: list[Draft]) -> str:
    """Such as "speak train 16-23": each split's first and last slot, and how many of the drafts are retries."""
    parts = []
    for split in dict.fromkeys(draft.slot.split for draft in drafts):
        first, *rest = sorted(draft.slot.index for draft in drafts if draft.slot.split == split)
        parts.append(f"{split} {first}-{rest[-1]}" if rest else f"{split} {first}")
    retries = sum(draft.attempt > 1 or draft.rewordings + draft.rechecks > 0 for draft in drafts)
    return f"{stage.name} {', '.join(parts)}" + (f" ({retries} retried)" if retries else "")


class TaskExecutor:
    """Runs each batch as a Prefect task, in a thread of this process."""

    window = WINDOW

    def __init__(self, context: StageContext) -> None:
        self.context = context
        self.threads = ThreadPoolExecutor(MAX_WINDOW)  # Prefect's own task runner keeps something of every task

    def submit(self, stage: Stage, drafts: list[Draft]) -> PendingBatch:
        as_task = partial(run_as_task, stage.name, batch_name(stage, drafts), partial(self.run, stage, drafts))
        return self.threads.submit(copy_context().run, as_task)  # the context names the flow run

    def run(self, stage: Stage, drafts: list[Draft]) -> list[Draft]:
        return stage.run(self.context, drafts)

    def poll(self) -> None:
        """Threads share the gateway, so there is nothing to gather."""

    def has_remote_in_flight(self) -> bool:
        return self.context.gateway.has_remote_in_flight()


def executor_for(context: StageContext) -> AbstractContextManager[TaskExecutor]:
    """The executor that the spec's `engine` asks for. Leaving it waits for the requests in flight to be journalled."""
    if context.plan.spec.engine.kind == "local":
        return _local_executor(context)
    if not find_spec("distributed"):
        raise context.plan.file.error(("engine", "kind"), "needs an extra; run: pip install 'tonewright[dask]'")
    from tonewright.flows.dask.executor import dask_executor

    return dask_executor(context)


@contextmanager
def _local_executor(context: StageContext) -> Iterator[TaskExecutor]:
    # A request waits for the GIL at every read and write, and the back end idles meanwhile.
    interval, executor = sys.getswitchinterval(), TaskExecutor(context)
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        with executor.threads:
            yield executor
    finally:
        sys.setswitchinterval(interval)
