"""Run a build's batches in threads. `processes/` and `dask/` build on this, and send the work elsewhere."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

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
