"""Who works on a build's batches: threads of this process, or a Dask cluster."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.utilities.annotations import opaque

from tonewright.pipeline.scheduler import WINDOW, Executor, PendingBatch
from tonewright.pipeline.stages.context import Stage, StageContext
from tonewright.pipeline.stages.draft import Draft

# All reuse is left to the journal.
_TASKS = {name: task(name=name, cache_policy=NO_CACHE, persist_result=False)(Stage.run) for name in ("write", "speak")}


def executor_for(context: StageContext) -> AbstractContextManager[Executor]:
    if context.plan.spec.engine.kind == "local":
        return _local_executor(context)
    if not (find_spec("prefect_dask") and find_spec("distributed")):
        raise context.plan.file.error(("engine", "kind"), "needs an extra; run: pip install 'tonewright[dask]'")
    from tonewright.flows.dask.executor import dask_executor

    return dask_executor(context)


@contextmanager
def _local_executor(context: StageContext) -> Iterator[Executor]:
    # A request waits for the interpreter at every read and write, and its seat idles meanwhile.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        # Leaving waits for the tasks, so results in flight reach the journal before it closes.
        with ThreadPoolExecutor(WINDOW) as threads:  # Prefect's own runner keeps something of every task
            yield _LocalExecutor(context, threads)
    finally:
        sys.setswitchinterval(interval)


@dataclass
class _LocalExecutor:
    context: StageContext
    threads: ThreadPoolExecutor
    window: int = WINDOW

    def submit(self, stage: Stage, drafts: list[Draft]) -> PendingBatch:
        if flow := FlowRunContext.get():
            flow.run_results.clear()  # a state for every finished batch, kept only to draw the graph of tasks
        work: Any = _TASKS[stage.name]
        return self.threads.submit(copy_context().run, work, opaque(stage), opaque(self.context), opaque(drafts))

    def poll(self) -> None:
        """Threads share the gateway, so there is nothing to gather."""

    def has_remote_in_flight(self) -> bool:
        return self.context.gateway.has_remote_in_flight()
