"""`plan --out`: what a build would keep, make and cost. It runs the real stages on the journal, and calls nothing."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tonewright.backends.gateway import ModelCall, ModelGateway, R
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.estimate import Estimate, describe_plan
from tonewright.pipeline.reuse.request import SpecBuild
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.speak import speak_and_check
from tonewright.pipeline.stages.write import write
from tonewright.store.clips import ClipStore
from tonewright.store.dataset import WORK
from tonewright.store.failures import FailedCall
from tonewright.store.journal import Journal
from tonewright.store.journal_index import INDEX


def describe_build(request: SpecBuild) -> dict[str, Any]:
    """The spec's plan, with each split's `keep`, `make` and `remove`, and with the calls and cost of this build."""
    plan, work = request.plan(), request.folder / WORK
    with ExitStack() as resources:
        # The dataset is only read: this journal sees its files through links, and writes beside them.
        scratch = Path(resources.enter_context(TemporaryDirectory()))
        (scratch / "journal").mkdir()
        for path in work.glob("journal/*"):
            (scratch / "journal" / path.name).symlink_to(path.resolve())
        (scratch / INDEX).symlink_to((work / INDEX).resolve())
        journal = Journal(scratch, own_index=True)
        context = StageContext(plan, scratch, journal, _JournalOnly(plan.in_use, journal, None))
        context.clips = _KnownClips(work)
        version = resources.enter_context(NextVersion(plan, request.folder, context))
        estimate, made = Estimate(plan), Counter[str]()
        missing = request.reuse(version)
        has_work = journal.has_any("llm") or journal.has_any("asr") or journal.has_any("tts")
        for draft in missing():
            made[draft.slot.split] += 0 if draft.rows else plan.part(draft.slot).group_size
            for stage in ["witness"] if draft.rows else _first_calls(context, draft) if has_work else ["llm"]:
                estimate.add(draft.slot, stage)
        described, published = describe_plan(plan), version.current.counts.splits if version.current else {}
        for name in published.keys() | plan.splits.keys():
            keep = version.stats.accepted(name)
            counts = {"keep": keep, "make": made[name], "remove": published.get(name, 0) - keep}
            described.setdefault("dataset", {})[name] = counts
            described["splits"].get(name, {}).update(counts)
        outdated = version.history.outdated()
    described["dataset"] = dict(sorted(described["dataset"].items()))
    return described | estimate.totals() | ({"outdated": outdated} if outdated else {})


def _first_calls(context: StageContext, draft: Draft) -> Iterator[str]:
    """The stage of the first call that the journal lacks for this slot, after any retries that it holds."""
    current: Draft | None = draft
    try:
        while current:
            current = speak_and_check(context, write(context, current))
            current = None if current.state is State.SPOKEN else current.retried(context.plan)
    except _WouldCall as call:
        yield call.stage


class _WouldCall(Exception):
    def __init__(self, stage: str) -> None:
        self.stage = stage


class _JournalOnly(ModelGateway):
    def run(
        self,
        call: ModelCall[R],
        make: Callable[[], R],
        still_usable: Callable[[R], bool] = lambda _: True,
        replaces: Iterable[FailedCall] = (),
    ) -> R:
        stored = self.stored(call)
        if not (still_usable(stored) if stored is not None else self.failure(call)):
            raise _WouldCall(call.stage)
        return super().run(call, make, still_usable)


class _KnownClips(ClipStore):
    """Reads the dataset's clips, and only remembers the names of those that it is given."""

    def __init__(self, work: Path) -> None:
        super().__init__(work, work.parent)
        self._names: set[str] = set()

    def put(self, flac: bytes) -> str:
        self._names.add(sha256 := hashlib.sha256(flac).hexdigest())
        return sha256

    def has(self, sha256: str) -> bool:
        return sha256 in self._names or super().has(sha256)
