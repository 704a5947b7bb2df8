"""Keep the promise of `held_out`, or refuse the spec before anything is made."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from tonewright.backends.base import Backend
from tonewright.backends.families import family_of
from tonewright.config.loader import SpecFile
from tonewright.prompts.template import Prompt
from tonewright.qc.text.similarity import normalize_text
from tonewright.sources.rows import SourceRow


def held_out_pairs(file: SpecFile, axis: str) -> list[tuple[str, str]]:
    """Each split that holds `axis` out, with each other split."""
    splits = file.spec.splits
    return [(split, other) for split, other in permutations(splits, 2) if axis in splits[split].held_out]


def check_generators(file: SpecFile, axis: str, used: Mapping[str, Sequence[Backend]]) -> None:
    section = "llms" if axis == "llm" else "tts"
    for split, other in held_out_pairs(file, axis):
        for ours in used[split]:
            for theirs in used[other]:
                model = ours.identity.model
                # `family` overrides what a name implies, but cannot make two models of one known model.
                same_model = model.lower() == theirs.identity.model.lower() and (family_of(model) or not ours.family)
                if same_model or (ours.family and ours.family == theirs.family):
                    family = (same_model and family_of(model)) or ours.family or model
                    raise file.error(
                        ("splits", split, "held_out"),
                        f"{split} holds out {axis}, but its '{ours.name}' and {other}'s '{theirs.name}' are both of "
                        f"the family '{family}'. Give each split its own `{section}`, from different families.",
                    )
        for backend in [*used[split], *used[other]]:
            if backend.family is None:
                raise file.error(
                    (section, backend.name),
                    f"{split} holds out {axis}, but the family of '{backend.identity.model}' cannot be told "
                    "from its name. Add `family:`.",
                )


def check_prompts(file: SpecFile, used: dict[str, dict[str, Prompt]]) -> None:
    for split, other in held_out_pairs(file, "prompt"):
        for ours in used[split].values():
            if any(ours.name == theirs.name or ours.sha256 == theirs.sha256 for theirs in used[other].values()):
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
