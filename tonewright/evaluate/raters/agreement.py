"""How far raters agree with each other: Krippendorff's alpha, and Cohen's kappa for each pair."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput
from tonewright.evaluate.cells import examples
from tonewright.evaluate.raters.majority import against_dataset
from tonewright.evaluate.raters.ratings import QUESTIONS, Answers, dataset_of, rater_files, read_ratings
from tonewright.evaluate.resampling import Figure, Observation, estimate
from tonewright.evaluate.statistics import (
    NOT_RATED,
    Statistic,
    nominal_alpha,
    ordinal_alpha,
    plain_kappa,
    quadratic_kappa,
)

_MAX_STEPS = 1001


def measure_agreement(paths: Sequence[Path], id_column: str | None, score_column: str | None) -> dict[str, Any]:
    files = rater_files(paths)
    answers = read_ratings(files, id_column, score_column)
    of_turns = any(target for question in answers.values() for _, target in question)
    dataset = dataset_of(paths) if of_turns else None
    if not answers:
        raise BadInput(f"There is no rating in {examples(list(map(str, files.values())))}.")
    if not dataset and not any(len(given) > 1 for question in answers.values() for given in question.values()):
        remedy = "Give one file for each rater." if len(files) < 2 else "Check that they spell their ids alike."
        raise BadInput(f"No item is rated in two of these files: {', '.join(map(str, files.values()))}. {remedy}")

    versus, groups, warnings = against_dataset(dataset, answers) if dataset else ({}, {}, [])
    active = {rater for question in answers.values() for given in question.values() for rater in given}
    warnings += [f"{path} has no ratings, and is left out." for rater, path in files.items() if rater not in active]
    files = {rater: path for rater, path in files.items() if rater in active}
    questions = {}
    for name in sorted(answers, key=lambda name: QUESTIONS.index(name) if name in QUESTIONS else 0):
        found = questions[name] = _agreement(name, answers[name], list(files), groups)
        found |= {"dataset": versus[name]} if name in versus else {}
        if found["items"] and found["alpha"] is None:
            warnings.append(f"Every shared rating of `{name}` is the same, so its agreement is undefined.")
    leading = next((name for name, found in questions.items() if found["items"]), next(iter(questions)))
    headline = {key: questions[leading][key] for key in ("alpha", "alpha_ci", "pairs")}
    return headline | {"question": leading, "raters": list(files), "questions": questions, "warnings": warnings}


def _agreement(name: str, answers: Answers, raters: list[str], groups: dict[str, str]) -> dict[str, Any]:
    steps = {answer for given in answers.values() for answer in given.values()}
    nominal = all(isinstance(step, str) for step in steps)
    if not nominal and (words := sorted(step for step in steps if isinstance(step, str))):
        raise BadInput(f"`{name}` holds both numbers and emotions ({examples(words)}). Give each a column of its own.")
    if len(steps) > _MAX_STEPS:
        raise BadInput(f"`{name}` holds {len(steps)} different values. Round them to at most {_MAX_STEPS} steps.")
    rank = {step: number for number, step in enumerate(sorted(steps))}
    shared = [(groups.get(id, id), given) for (id, _), given in answers.items() if len(given) > 1]

    pairs = []
    for pair in combinations(raters, 2):
        both = [(group, [given[rater] for rater in pair]) for group, given in shared if given.keys() >= set(pair)]
        items = [(group, tuple(rank[step] if nominal else float(step) for step in two)) for group, two in both]
        kappa = _estimate(items, plain_kappa if nominal else quadratic_kappa)
        pairs.append({"raters": list(pair), "kappa": kappa["value"], "kappa_ci": kappa["ci"], "items": len(both)})

    ranked = [(group, [rank[step] for step in given.values()]) for group, given in shared]
    padded = [(group, (*sorted(ranks), *[NOT_RATED] * (len(raters) - len(ranks)))) for group, ranks in ranked]
    alpha = _estimate(padded, nominal_alpha if nominal else ordinal_alpha)
    return {
        "scale": "nominal" if nominal else "ordinal",
        "alpha": alpha["value"],
        "alpha_ci": alpha["ci"],
        "pairs": pairs,
        "items": len(shared),
        "rated_once": len(answers) - len(shared),
    }


def _estimate(items: Sequence[tuple[str, Observation]], statistic: Statistic) -> Figure:
    groups: defaultdict[str, list[Observation]] = defaultdict(list)
    for group, item in items:
        groups[group].append(item)
    return estimate(groups.values(), statistic) if groups else {"value": None, "ci": None}
