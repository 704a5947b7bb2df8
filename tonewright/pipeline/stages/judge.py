"""The judge: a second LLM grades the replies again, shuffled and without their grades."""

from functools import cache, partial
from itertools import permutations
from string import ascii_uppercase
from typing import Any, Literal

from pydantic import BaseModel, create_model

from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.pipeline.stages.llm_call import LLMCall, as_fault
from tonewright.qc.verdict import Fault
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.base import digest, seed_from
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.labels import LABEL_AXES


def judge(context: StageContext, draft: Draft) -> Draft:
    for row in range(len(draft.scripts)):
        if draft.fault is None:
            draft = _judge_row(context, draft, row)
    return draft


def _judge_row(context: StageContext, draft: Draft, row: int) -> Draft:
    llm, prompt, script = context.plan.backends.judge, context.plan.judge_prompt, draft.scripts[row]
    graded = {target: turn for target, turn in script.turns() if turn.grade}
    if llm is None or prompt is None or not graded:
        return draft
    seed = seed_from(draft.slot.seed, draft.attempt, "judge")
    shown = dict(zip(ascii_uppercase, sorted(graded, key=lambda target: digest(seed, target)), strict=False))
    variables = {
        "rubric": list(rubric_for(script.task)),
        "history": [{"role": turn.role, "line": _as_shown(turn)} for turn in script.history],
        "query": _as_shown(script.query),
        "replies": {letter: _as_shown(graded[target]) for letter, target in shown.items()},
    }
    check_served = partial(context.plan.served_models.fault, draft.slot.split, "judge", llm)
    call = LLMCall("judge", llm, prompt, variables, _schema(len(shown)), seed, check_served)
    rejects = context.plan.spec.qc.on_contradiction == "reject"
    try:
        result = call.send(context.gateway)
    except BadOutput as error:
        result, fault = None, as_fault(error, "judge_error")
        draft = draft.with_failed_call(call.key, error) if rejects else draft
    grades = {target: result.reply[letter] for letter, target in shown.items()} if result else {}
    for target, turn in graded.items():
        verified = grades[target] == turn.grade if grades else None
        draft = draft.with_turn(row, target, turn.model_copy(update={"grade_verified": verified}))
    found = _contradiction(graded, grades) if grades else fault
    draft = draft.with_steps([call.step("script", result, found, grades=dict(sorted(grades.items())))], row)
    return draft.rejected(found, row) if found and rejects else draft


def _contradiction(graded: dict[str, Turn], judges: dict[str, int]) -> Fault | None:
    """A tie contradicts nothing; it only leaves a grade unverified."""
    for (lower, one), (higher, other) in permutations(graded.items(), 2):
        if (one.grade or 0) < (other.grade or 0) and judges[lower] > judges[higher]:
            ranking = f"grade {one.grade} ({one.text!r}) above grade {other.grade} ({other.text!r})"
            return Fault("grade_contradicted", f"the judge put {ranking}")
    return None


def _as_shown(turn: Turn) -> dict[str, Any]:
    return turn.model_dump(
        include={"text", *LABEL_AXES} if turn.role == "user" else {"text", "emotion"}, exclude_none=True
    )


@cache
def _schema(replies: int) -> type[BaseModel]:
    fields: dict[str, Any] = dict.fromkeys(ascii_uppercase[:replies], Literal[1, 2, 3, 4])
    return create_model("Grades", **fields)
