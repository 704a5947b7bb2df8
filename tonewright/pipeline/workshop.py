"""What the stages need to do their work."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from tonewright.backends.seats import rank_this_thread
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.draft import Draft
from tonewright.store.clips import ClipStore
from tonewright.store.journal import Journal


class Workshop:
    def __init__(self, blueprint: Blueprint, work: Path, caller: Caller | None = None) -> None:
        """A cluster's worker brings its own `caller`."""
        self.blueprint, self.work = blueprint, work
        self.caller = caller or Caller(blueprint.backends(), Journal(work), blueprint.spec.limits.cost)
        assert self.caller.journal is not None
        self.journal = self.caller.journal
        self.clips = ClipStore(work)
        self.inspector = blueprint.inspector(self.caller)

    @cached_property
    def has_earlier_scripts(self) -> bool:
        """First asked once the published rows have refilled the journal, and before this process writes a script."""
        return self.journal.has_any("llm")

    def each(self, work: Callable[["Workshop", Draft], Draft], drafts: list[Draft]) -> list[Draft]:
        """A thread a draft; each back end's own seats bound the requests."""
        splits = list(self.blueprint.pools)

        def in_turn(draft: Draft) -> Draft:
            rank_this_thread((draft.attempt, draft.rewordings, splits.index(draft.slot.split), draft.slot.index))
            return work(self, draft)

        with ThreadPoolExecutor(len(drafts)) as pool:
            return list(pool.map(in_turn, drafts))

    def close(self) -> None:
        self.caller.close()
        self.journal.close()
