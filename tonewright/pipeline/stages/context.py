"""What a stage is, and what it is given to work with."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

from tonewright.audio.clip import Clip, decode
from tonewright.backends.concurrency import set_thread_priority
from tonewright.backends.gateway import IS_SPENT_ATTEMPT, ModelGateway
from tonewright.errors import StoppedShort
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.checker import Checker
from tonewright.schemas.engine import StageName
from tonewright.store.clips import ClipStore
from tonewright.store.journal import Journal

_IMPORTING = threading.Lock()


class StageContext:
    """The plan, and the means to call models and store their results. Each process of a build has one."""

    def __init__(self, plan: BuildPlan, work: Path, journal: Journal, gateway: ModelGateway) -> None:
        self.plan, self.work, self.journal, self.gateway = plan, work, journal, gateway
        self.clips = ClipStore(work, work.parent)
        self.script_checker = Checker(gateway, plan.backends.checks.scripts)
        self.clip_checker = Checker(gateway, plan.backends.checks.clips)
        self.threads = ThreadPoolExecutor(sys.maxsize)  # one for each draft at work; the scheduler bounds those

    @classmethod
    def open(cls, plan: BuildPlan, work: Path) -> "StageContext":
        journal = Journal(work)
        return cls(plan, work, journal, ModelGateway(plan.in_use, journal, plan.spec.limits.cost))

    @cached_property
    def has_edits(self) -> bool:
        return self.journal.has_any("edit")

    def import_mixer(self) -> None:
        """Import SciPy's slow parts now if the plan edits audio. Threads that import them together can fail."""
        parts = (part for split in self.plan.splits.values() for part in split.parts)
        if self.plan.spec.channels.at(0) or any(part.requirements.cues for part in parts):
            with _IMPORTING:
                import_module("pyloudnorm")

    def load_clip(self, sha256: str) -> Clip:
        if (flac := self.clips.get(sha256)) is None:
            raise StoppedShort("A clip vanished from .work during the build. Run the build again.")
        return decode(flac)

    def close(self) -> None:
        self.threads.shutdown(wait=False)
        self.gateway.close()
        self.journal.close()


@dataclass(frozen=True)
class Stage:
    """A step that treats each draft alone, so that its batches can run at once, in any process."""

    name: StageName
    apply: Callable[[StageContext, Draft], Draft]

    def run(self, context: StageContext, drafts: list[Draft]) -> list[Draft]:
        """Apply the step to each draft in its own thread. Each back end limits its own concurrent requests."""
        context.import_mixer()
        splits = list(context.plan.splits)

        def apply(draft: Draft) -> Draft:
            set_thread_priority((draft.attempt, draft.rewordings, splits.index(draft.slot.split), draft.slot.index))
            IS_SPENT_ATTEMPT.set(draft.attempt <= draft.spent_attempts and not draft.slot.given)
            return self.apply(context, draft)

        results = [context.threads.submit(apply, draft) for draft in drafts]
        wait(results)  # even if one fails, as the others may have paid requests in flight
        return [result.result() for result in results]
