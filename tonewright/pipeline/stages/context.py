"""What the stages need to do their work."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from tonewright.backends.concurrency import rank_this_thread
from tonewright.backends.gateway import ModelGateway
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.draft import Draft
from tonewright.store.clips import ClipStore
from tonewright.store.journal import Journal


class StageContext:
    def __init__(self, plan: BuildPlan, work: Path, gateway: ModelGateway | None = None) -> None:
        """A cluster's worker brings its own `gateway`."""
        self.plan, self.work = plan, work
        self.gateway = gateway or ModelGateway(plan.backends(), Journal(work), plan.spec.limits.cost)
        assert self.gateway.journal is not None
        self.journal = self.gateway.journal
        self.clips = ClipStore(work)
        self.checker = plan.checker(self.gateway)

    @cached_property
    def has_earlier_scripts(self) -> bool:
        """First asked once the published rows have refilled the journal, and before this process writes a script."""
        return self.journal.has_any("llm")

    def each(self, work: Callable[["StageContext", Draft], Draft], drafts: list[Draft]) -> list[Draft]:
        """A thread a draft; each back end's own seats bound the requests."""
        splits = list(self.plan.samplers)

        def in_turn(draft: Draft) -> Draft:
            rank_this_thread((draft.attempt, draft.rewordings, splits.index(draft.slot.split), draft.slot.index))
            return work(self, draft)

        with ThreadPoolExecutor(len(drafts)) as pool:
            return list(pool.map(in_turn, drafts))

    def close(self) -> None:
        self.gateway.close()
        self.journal.close()
