"""The raters' majority against the grades and emotions that a dataset's generators gave."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from tonewright.evaluate.cells import examples
from tonewright.evaluate.raters.ratings import Answers
from tonewright.evaluate.rows import EvalDataset, EvalRow
from tonewright.evaluate.scores import ScoreTable, summarise
from tonewright.evaluate.statistics import plain_kappa, quadratic_kappa
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.labels import EMOTIONS

_KAPPAS = {"grade": quadratic_kappa, "emotion": plain_kappa}


def against_dataset(folder: Path, answers: dict[str, Answers]) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """Compare ratings with the dataset. Return each question's figures, each rated row's group, and warnings."""
    ids = {id for question in answers.values() for id, _ in question}
    with closing(EvalDataset(folder)) as dataset:
        rows = {row.id: row for row in dataset.read(set(dataset.split_of(ids).values())) if row.id in ids}
    figures: dict[str, Any] = {}
    unknown = set()
    for question, rated in answers.items():
        table, counts = ScoreTable(), dict.fromkeys(("compared", "no_majority", "unlabelled", "unknown"), 0)
        for (id, target), given in rated.items():
            turn = dict(rows[id].turns()).get(target or "") if id in rows else None
            if turn is None:
                unknown.add(f"{id}/{target}")
            counts[
                _score_turn(table, rows[id], target, turn, question, list(given.values())) if turn else "unknown"
            ] += 1
        figures[question] = counts | summarise(table.entries, {"kappa": _KAPPAS.get(question, plain_kappa)})
        # Among turns of one emotion, kappa is 0 or undefined whatever the raters hear.
        by_emotion = figures[question]["by"].get("emotion", {})
        by_emotion |= {emotion: {"accuracy": scores["accuracy"]} for emotion, scores in by_emotion.items()}
    gone = (
        f"{len(unknown)} rated turns are not in this version of {folder} ({examples(sorted(unknown))}). "
        "They count towards agreement between raters, but cannot be compared with the dataset."
    )
    return figures, {id: row.group for id, row in rows.items()}, [gone] if unknown else []


def _score_turn(
    table: ScoreTable, row: EvalRow, target: str | None, turn: Turn, question: str, given: list[Any]
) -> str:
    """Score one rated turn, and return the name of the count that it belongs to."""
    if question == "naturalness":
        table.add(row, target, {"mean": fmean(given)}, {"role": turn.role})
        return "compared"
    label: Any = turn.grade if question == "grade" else turn.emotion
    answer, votes = Counter(given).most_common(1)[0]
    if label is None:
        return "unlabelled"
    if votes <= len(given) / 2:
        return "no_majority"
    if question == "grade":
        scores = {"accuracy": answer == label, "adjacent_accuracy": abs(answer - label) <= 1, "kappa": (answer, label)}
        table.add(row, target, scores, {"task": row.task})
    else:
        scores = {"accuracy": answer == label, "kappa": (EMOTIONS.index(answer), EMOTIONS.index(label))}
        table.add(row, target, scores, {"role": turn.role, "emotion": label})
    return "compared"
