"""Catch a reply from the wrong model as it arrives. A router or proxy may answer with another than was asked for."""

from collections import defaultdict
from collections.abc import Mapping

from tonewright.backends.base import Backend
from tonewright.backends.families import WRONG_MODEL, ModelUse, known_models
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.qc.verdict import Fault
from tonewright.schemas.spec import Spec


class ServedModelCheck:
    """Knows the families that may not write, speak or judge each split, because the other side uses them."""

    def __init__(
        self, spec: Spec, splits: Mapping[str, SplitPlan], judge: Backend | None, usage: PublishedUsage
    ) -> None:
        promises, backends = usage.promises(spec), list[Backend]()
        used = {name: usage.of(name) for name in promises.held_out}
        for name, split in splits.items():
            judges = [judge] if judge and split.llms else []
            for stage, generators in (("llm", split.llms), ("tts", split.engines), ("judge", judges)):
                used[name][stage].update(family for backend in generators for family in backend.families)
                backends += generators
        self._known = known_models(_use(backend, None) for backend in backends)
        self._barred: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)  # family -> who uses it
        for axis, stage in (("llm", "llm"), ("llm", "judge"), ("tts", "tts")):
            for name, other in promises.pairs(axis):
                self._barred[name, axis] |= dict.fromkeys(used[other][stage], other)
                self._barred[other, stage] |= dict.fromkeys(used[name][axis], name)

    def fault(self, split: str, stage: str, backend: Backend, served_model: str | None) -> Fault | None:
        """Why this reply cannot go into the split, if it cannot. `stage` is llm, tts or judge."""
        barred = self._barred.get((split, stage), {})
        if family := min(_use(backend, served_model).served_families(self._known) & barred.keys(), default=None):
            return Fault(
                WRONG_MODEL,
                f"'{backend.name}' answered as {served_model}, of the family '{family}', which {barred[family]} uses "
                f"and {split} is kept apart from. Mend the endpoint, then set a new `revision` on it to ask again",
            )
        return None


def _use(backend: Backend, served_model: str | None) -> ModelUse:
    return ModelUse(backend.identity.model, backend.family, bool(backend.settings.family), served_model)
