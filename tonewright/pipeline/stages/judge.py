"""The judge: a second LLM reviews a script's training targets, and grades its replies again without their grades."""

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
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.labels import LABEL_AXES

_BEST_GRADE = 4


class Review(BaseModel):  # a reply shape has no docstring, which would go to the LLM as part of its schema
    note: str
    verdict: Literal["ok", "nonsense", "invented_fact", "unsafe"]


def judge(context: StageContext, draft: Draft) -> Draft:
    """Judge each row of the draft, if the spec has a judge."""
    for row in range(len(draft.scripts)):
        if draft.fault is None:
            draft = _judge_row(context, draft, row)
    return draft


def _judge_row(context: StageContext, draft: Draft, row: int) -> Draft:
    plan, script = context.plan, draft.scripts[row]
    llm, prompt = plan.backends.judge, plan.judge_prompt_for(plan.part(draft.slot), draft.slot.language)
    graded = {target: turn for target, turn in script.turns() if turn.grade}
    if llm is None or prompt is None or not (graded or prompt.reviews_targets):
        return draft
    seed = seed_from(draft.slot.seed, draft.attempt, "judge")
    letters = dict(zip(ascii_uppercase, sorted(graded, key=lambda target: digest(seed, target)), strict=False))
    variables: dict[str, Any] = {
        "rubric": list(rubric_for(script.task, has_situation=script.situation is not None)) if graded else [],
        "history": [{"role": turn.role, "line": _as_shown(turn)} for turn in script.history],
        "query": _as_shown(script.query),
        "replies": {letter: _as_shown(graded[target]) for letter, target in letters.items()},
    }
    reviewed: dict[str, str] = {}
    if prompt.reviews_targets:
        dialogue, reviewed = _dialogue(draft, script)
        reviewed |= letters  # all of them, so that the judge cannot tell which is meant to be the best
        variables |= {"dialogue": dialogue, "targets": list(reviewed)}
    check_served = partial(plan.served_models.fault, draft.slot.split, "judge", llm)
    call = LLMCall("judge", llm, prompt, variables, _schema(tuple(reviewed), len(letters)), seed, check_served)
    rejects = plan.spec.qc.on_contradiction == "reject"

    grades: dict[str, int] = {}
    failed: dict[str, Fault] = {}
    try:
        result = call.send(context.gateway)
        grades = {target: result.reply[letter] for letter, target in letters.items()}
        failed = _failed_reviews({at: result.reply["review"][name] for name, at in reviewed.items()}, graded)
        found = next(iter(failed.values()), None) or _contradiction(graded, grades)
    except BadOutput as error:
        result, found = None, as_fault(error, "judge_error")
        draft = draft.with_failed_call(call.key, error) if rejects else draft
    for target, turn in graded.items():
        verified = grades[target] == turn.grade and target not in failed if grades else None
        draft = draft.with_turn(row, target, turn.model_copy(update={"grade_verified": verified}))
    draft = draft.with_steps([call.step("script", result, found, grades=dict(sorted(grades.items())))], row)
    return draft.rejected(found, row) if found and rejects else draft


def _dialogue(draft: Draft, script: Script) -> tuple[list[list[Any]], dict[str, str]]:
    """All but the graded replies, in order and by name, and the names of those to review with their `Step.target`.

    A lone query is no training target, but in a longer conversation each turn must follow from the last.
    """
    lines: list[list[Any]] = []
    reviewed = {}
    for number, (target, turn) in enumerate(script.turns(), 1):
        if turn.grade:
            continue
        name = f"turn_{number}"
        calls = {"tool_calls": turn.tool_calls} if turn.tool_calls else {}
        lines.append([name, {"role": turn.role} | _as_shown(turn) | calls])
        if not draft.is_given(target) and (turn.role == "assistant" or (turn.role == "user" and script.history)):
            reviewed[name] = target
        if target == "query" and script.think:
            lines.append(["think", {"role": "assistant, thinking silently", "text": script.think}])
            reviewed["think"] = "think"
    return lines, reviewed


def _failed_reviews(reviews: dict[str, dict[str, str]], graded: dict[str, Turn]) -> dict[str, Fault]:
    """The faults in training targets. A reply of a lower grade is meant to be flawed."""
    return {
        target: Fault(review["verdict"], f"the judge says of {target}: {review['note']}")
        for target, review in reviews.items()
        if review["verdict"] != "ok" and (target not in graded or graded[target].grade == _BEST_GRADE)
    }


def _contradiction(graded: dict[str, Turn], judges: dict[str, int]) -> Fault | None:
    """A pair of replies that the judge ranks the other way round. A tie only leaves a grade unverified."""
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
def _schema(reviewed: tuple[str, ...], replies: int) -> type[BaseModel]:
    """The reviews come first, so that the judge has weighed each reply before it grades."""
    reviews: dict[str, Any] = dict.fromkeys(reviewed, Review)
    fields: dict[str, Any] = {"review": create_model("Reviews", **reviews)} if reviewed else {}
    fields |= dict.fromkeys(ascii_uppercase[:replies], Literal[1, 2, 3, 4])
    return create_model("Grades", **fields)
