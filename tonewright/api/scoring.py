"""Scores of a model's replies, and agreement between raters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tonewright.api.specs import SpecSource
from tonewright.errors import BadInput


def agreement(
    files: str | Path | Sequence[str | Path], id: str | None = None, score: str | None = None
) -> dict[str, Any]:
    """Alpha and each pair's kappa, from one file a rater or a dataset's folder. `id` and `score` name columns."""
    from tonewright.evaluate.raters.agreement import measure_agreement

    return measure_agreement([Path(file) for file in ([files] if isinstance(files, str | Path) else files)], id, score)


def evaluate(
    dataset: str | Path,
    replies: str | Path,
    protocol: str,
    *,
    split: str | Sequence[str] | None = None,
    spec: SpecSource | None = None,
    against: str | Path | None = None,
    source: str | Path | None = None,
    source_replies: str | Path | None = None,
    thresholds: Mapping[str, float] | None = None,
    skip_missing: bool = False,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Score a model's replies by the protocol grades, empathy, choices, coherence or control."""
    from tonewright.config.loader import DEMO, load_spec
    from tonewright.evaluate.evaluation import Evaluation

    if bool(source) != bool(source_replies):
        raise BadInput("Give --source and --source-replies together: the resplit's source, and the replies to it.")
    return Evaluation(
        dataset=Path(dataset),
        replies=Path(replies),
        protocol=protocol,
        file=load_spec(spec or DEMO, needs_splits=False),
        splits=_splits(split),
        against=Path(against) if against else None,
        source=(Path(source), Path(source_replies)) if source and source_replies else None,
        thresholds=dict(thresholds or {}),
        skip_missing=skip_missing,
        out=Path(out) if out else None,
    ).run()


def infer(
    dataset: str | Path,
    spec: SpecSource,
    llm: str,
    out: str | Path,
    *,
    split: str | Sequence[str] | None = None,
    protocol: str = "empathy",
    system: str | None = None,
) -> dict[str, Any]:
    """Put a split's items to the model that `llm` names in `spec`, and write its replies to `out` for `evaluate`."""
    from tonewright.config.loader import load_spec
    from tonewright.evaluate.inference.run import Inference

    file = load_spec(spec, needs_splits=False)
    return Inference(Path(dataset), file, llm, Path(out), _splits(split), protocol, system).run()


def _splits(split: str | Sequence[str] | None) -> list[str]:
    return [split] if isinstance(split, str) else list(dict.fromkeys(split or ()))


def grade_reward(predicted: float | str | None, grade: int) -> float:
    """EmoS's reward: 2 for the right grade, 0.27 for one off, 0.04 for two, and 0 for three or for no grade.

    `predicted` is a grade from 1 to 4, or a model's text that gives one.
    """
    from tonewright.evaluate.reward import GRADES, grade_in, reward

    if grade not in GRADES:
        raise BadInput(f"The true grade is 1, 2, 3 or 4, not {grade!r}.")
    given = grade_in(predicted) if isinstance(predicted, str) else predicted
    return reward(given, grade) if given is not None and given in GRADES else 0.0
