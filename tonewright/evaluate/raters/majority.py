"""The raters' majority against the grades and emotions that a dataset's generators gave."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from tonewright.audit.database import Files, connect, records
from tonewright.evaluate.cells import examples
from tonewright.evaluate.raters.ratings import Answers
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.scores import ScoreTable, summarise
from tonewright.evaluate.statistics import plain_kappa, quadratic_kappa
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.labels import EMOTIONS
from tonewright.store.study import read_studies

_KAPPAS = {"grade": quadratic_kappa, "emotion": plain_kappa}


def against_dataset(folder: Path, answers: dict[str, Answers]) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """Compare ratings with the dataset. Return each question's figures, each rated row's group, and warnings."""
    ids = {id for question in answers.values() for id, _ in question}
    rows = _rated_rows(folder, ids)
    figures: dict[str, Any] = {}
    unknown = set()
    for question, rated in answers.items():
        table, counts = ScoreTable(), dict.fromkeys(("compared", "no_majority", "unlabelled", "unknown"), 0)
        for (id, target), given in rated.items():
            turn = dict(rows[id].turns()).get(target or "") if id in rows else None
            if turn is None:
                unknown.add(f"{id}/{target}")
            counts[
                _score_turn(table, _credited(rows[id], target), target, turn, question, list(given.values()))
                if turn
                else "unknown"
            ] += 1
        with closing(table):
            figures[question] = counts | summarise(table.tallies(), {"kappa": _KAPPAS.get(question, plain_kappa)})
        # Among turns of one emotion, kappa is 0 or undefined whatever the raters hear.
        by_emotion = figures[question]["by"].get("emotion", {})
        by_emotion |= {emotion: {"accuracy": scores["accuracy"]} for emotion, scores in by_emotion.items()}
    gone = (
        f"{len(unknown)} rated turns are not in this version of {folder} ({examples(sorted(unknown))}). "
        "They count towards agreement between raters, but cannot be compared with the dataset."
    )
    return figures, {id: row.group for id, row in rows.items()}, [gone] if unknown else []


def _rated_rows(folder: Path, ids: set[str]) -> dict[str, Dialogue]:
    """A study's copy of a row comes first: it is what the raters heard, and it outlasts a drop."""
    rows = {id: row for id, row in read_studies(folder).rows.items() if id in ids}
    with connect(Files.listed(folder)) as database:
        others = (
            records(database, "FROM dialogues WHERE id IN ?", sorted(ids - rows.keys())) if ids - rows.keys() else []
        )
    return rows | {record["id"]: Dialogue.model_validate(record) for record in others}


def _credited(row: Dialogue, target: str | None) -> EvalRow:
    """The row under the generators of one turn, which differ from the query's where a corpus got synthetic replies."""
    generators = {}
    for stage in ("llm", "tts"):
        steps = [step for step in row.provenance if step.stage in (stage, "import")]
        own = [step.generator for step in steps if step.target == target]
        shared = [step.generator for step in steps if step.target == "script"]
        generators[stage] = (own or shared or ["unknown"])[-1]
    return EvalRow(**{name: value for name, value in row if name in EvalRow.model_fields}, **generators)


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
