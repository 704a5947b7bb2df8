"""Keep the promise of `held_out`, or refuse the spec before anything is made."""

from collections.abc import Mapping, Sequence

from tonewright.backends.base import Backend
from tonewright.backends.families import families_of, family_of
from tonewright.config.loader import SpecFile
from tonewright.prompts.template import Prompt, prompt_family
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.base import suggest
from tonewright.schemas.promises import Promises
from tonewright.sources.rows import SourceRow


def check_names(file: SpecFile, promises: Promises) -> None:
    """`held_out_from` may name only other splits, of the spec or of the dataset."""
    for name, split in file.spec.splits.items():
        others = [other for other in promises.held_out if other != name]
        for other in split.held_out_from or []:
            if other not in others:
                message = f"'{other}' is not another split" + (f"; {suggest(other, others)}" if others else "")
                raise file.error(("splits", name, "held_out_from"), message)


def check_generators(file: SpecFile, axis: str, used: Mapping[str, Sequence[Backend]]) -> None:
    section = "llms" if axis == "llm" else "tts"
    for split, other in file.spec.promises().pairs(axis):
        for ours in used[split]:
            for theirs in used[other]:
                if family := _common_family(ours, theirs):
                    raise file.error(
                        ("splits", split, "held_out"),
                        f"{split} holds out {axis}, but its '{family}' and {other}'s '{theirs.name}' are both of "
                        f"the family '{family}'. Give each split its own `{section}`, from different families"
                        + (
                            ", or name in `held_out_from` the splits that it is held out from."
                            if len(used) > 2
                            else "."
                        ),
                    )
        for backend in [*used[split], *used[other]]:
            if backend.family is None:
                raise file.error(
                    (section, backend.name),
                    f"{split} holds out {axis}, but the family of '{backend.identity.model}' cannot be told "
                    "from its name. Add `family:`.",
                )


def check_judge(file: SpecFile, judge: Backend | None, llms: Mapping[str, Sequence[Backend]]) -> None:
    """The judge chooses which scripts stay, so a held-out LLM may not judge the splits that it is held out from."""
    for split, other in file.spec.promises().pairs("llm"):
        for ours in llms[split]:
            if judge and llms[other] and (family := _common_family(ours, judge)):
                raise file.error(
                    ("qc", "judge"),
                    f"{split} holds out llm, but its '{ours.name}' and the judge, which would also choose {other}'s "
                    f"scripts, are both of the family '{family}'. Give `qc.judge` a model of another family.",
                )


def check_prompts(file: SpecFile, used: dict[str, list[Prompt]]) -> None:
    for split, other in file.spec.promises().pairs("prompt"):
        for ours in used[split]:
            family = prompt_family(ours.id)
            if any(family == prompt_family(theirs.id) or ours.sha256 == theirs.sha256 for theirs in used[other]):
                raise file.error(
                    ("splits", split, "held_out"),
                    f"{split} holds out prompt, but shares the family '{ours.name}' with {other}. "
                    "Name an independently worded one under the split's `prompts`; a new version is not enough.",
                )


def check_sources(file: SpecFile, sources: dict[str, list[SourceRow]]) -> None:
    """No query is in two splits, so a source with nothing of its own could only be rejected whole."""
    taken: set[str] = set()
    for split, rows in sources.items():
        texts = {normalize_text(row.script.query.text) for row in rows}
        if texts <= taken - {""}:
            message = "every sentence of this source is also in another split's. Split the corpus by sentence too."
            raise file.error(("splits", split, "source"), message)
        taken |= texts


def _common_family(one: Backend, other: Backend) -> str | None:
    shared, model = one.families & other.families, one.identity.model
    # `family` overrides what a name implies, but cannot make two models of one known model.
    if model.lower() == other.identity.model.lower() and (family_of(model) or not (one.family and other.family)):
        shared = shared or families_of(model)
    return one.family if one.family in shared else min(shared, default=None)
