"""The write stage: give each draft a script that passes the script checks and the judge."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State, unspoken
from tonewright.pipeline.stages.edits import apply_edits
from tonewright.pipeline.stages.ingest import ingest
from tonewright.pipeline.stages.judge import judge
from tonewright.pipeline.stages.llm_call import LLMCall, as_fault
from tonewright.pipeline.stages.screen import check_scripts
from tonewright.pipeline.stages.slot_notes import note_draw
from tonewright.qc.text.rewording import lost_name_fault, misheard_words, rewording_fault, words_to_keep
from tonewright.qc.text.similarity import normalize_text
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import Rewording
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script


def write(context: StageContext, draft: Draft) -> Draft:
    """Import or write a new draft's script, or reword the turn whose speech kept failing. A person's edits follow."""
    return apply_edits(context, _write(context, draft))


def _write(context: StageContext, draft: Draft) -> Draft:
    if draft.state is State.TO_REWORD:
        return judge(context, _reword(context, draft))
    if draft.state is not State.UNWRITTEN:
        return draft
    if draft.slot.given:
        draft = ingest(context, draft)
        if draft.fault or not context.plan.splits[draft.slot.split].source_rows[draft.slot.position].needs_replies:
            return draft
    draft = _write_script(context, draft)
    return draft if draft.fault else judge(context, _refine(context, draft))


def _write_script(context: StageContext, draft: Draft) -> Draft:
    slot, recipe = draft.slot_as_imported, context.plan.part(draft.slot).recipe
    variables, seed = recipe.variables(slot, draft.attempt), seed_from(slot.seed, draft.attempt)
    call = _call(context, draft, "script", variables, recipe.shape(slot), seed)
    try:
        result = call.send(context.gateway, replaces=draft.failed_calls)
    except BadOutput as error:
        fault = as_fault(error)
        return draft.with_steps([call.step("script", None, fault)]).with_failed_call(call.key, error).rejected(fault)
    if not slot.given and draft.attempt <= context.plan.spec.qc.attempts:  # later attempts are drawn anew
        note_draw(context.journal, slot)
    scripts = _tidied(recipe.scripts(slot, draft.attempt, result.reply))
    draft = replace(draft, scripts=scripts, state=State.WRITTEN, failed_calls=())
    examples = " ".join(message["content"] for message in call.request.messages if message["role"] == "assistant")
    checked = check_scripts(context, draft, "" if slot.given else examples)
    return checked.with_steps([call.step("script", result, checked.fault)], at=len(draft.steps))


def _refine(context: StageContext, draft: Draft) -> Draft:
    """Let the recipe ask the LLM again, to rewrite or to read what it wrote."""
    slot, earlier_steps = draft.slot_as_imported, len(draft.steps)

    def ask(variables: dict[str, Any], schema: type[BaseModel]) -> dict[str, Any]:
        nonlocal draft
        seed = seed_from(slot.seed, draft.attempt, "refine", len(draft.steps) - earlier_steps)
        call = _call(context, draft, "refine", variables, schema, seed)
        try:
            result = call.send(context.gateway)
        except BadOutput as error:
            step = call.step("script", None, as_fault(error))
            draft = draft.with_steps([step]).with_failed_call(call.key, error)
            raise
        draft = draft.with_steps([call.step("script", result, None)])
        return result.reply

    try:
        refined = context.plan.part(slot).recipe.refine(slot, list(draft.scripts), ask)
    except BadOutput as error:
        refined = as_fault(error)
    last = len(draft.steps) - 1
    if isinstance(refined, Fault):
        draft = draft.rejected(refined)
    elif tuple(refined) != draft.scripts:
        draft = check_scripts(context, replace(draft, scripts=_tidied(refined)))
    if draft.fault and last >= earlier_steps:
        blamed = draft.steps[last][1].model_copy(update={"outcome": draft.fault.reason})
        draft = replace(draft, steps=(*draft.steps[:last], (None, blamed), *draft.steps[last + 1 :]))
    return draft


def _reword(context: StageContext, draft: Draft) -> Draft:
    """Give the failed turn new words. If they will not do, it keeps its old ones, and may be reworded again."""
    assert draft.rejection and draft.rejection.turn
    slot, failed_row, target = draft.slot, draft.rejection.row, draft.rejection.turn
    turn = dict(draft.scripts[failed_row].turns())[target]
    # Turns that share their words, in one row or across the group, go on sharing them.
    sharing = [
        (row, at, other)
        for row, script in enumerate(draft.scripts)
        for at, other in script.turns()
        if other.text == turn.text and other.role == turn.role and not draft.is_given(at)
    ]
    keep = dict.fromkeys(
        word for row, at, _ in sharing for word in words_to_keep(draft.scripts[row], at, slot.language)
    )
    emotion = turn.emotion or turn.semantic_emotion
    variables = {"text": turn.text, "emotion": emotion, "language": slot.language, "keep": list(keep)}
    prompt = context.plan.part(slot).prompts.in_language(slot.language)["reword"]
    if "misheard" in prompt.uses:
        variables["misheard"] = misheard_words(turn, slot.language)
    call = _call(context, draft, "reword", variables, Rewording, seed_from(slot.seed, draft.attempt, draft.rewordings))
    try:
        result = call.send(context.gateway, replaces=draft.failed_calls)
    except BadOutput as error:
        fault = as_fault(error)
        draft = draft.with_steps([call.step(target, None, fault)], failed_row).with_failed_call(call.key, error)
        return draft.rejected(fault, failed_row, target)
    draft, text = replace(draft, failed_calls=()), _tidy(result.reply["text"])
    reworded = replace(draft, state=State.WRITTEN, rejection=None)
    for row, at, other in sharing:
        reworded = reworded.with_turn(row, at, unspoken(other).model_copy(update={"text": text}))
        reworded = reworded.with_steps([call.step(at, result, None)], row)
    # Stored journals hold rewordings by prompts that were never told what to keep, and those must replay.
    check = rewording_fault if "keep" in prompt.uses else lost_name_fault
    losses = (check(draft.scripts[row], at, text, slot.language) for row, at, _ in sharing)
    if normalize_text(text) == normalize_text(turn.text):
        reworded = reworded.rejected(Fault("same_words", f"{target} came back unchanged: {text!r}"))
    else:
        reworded = check_scripts(context, reworded)
    if not reworded.fault and (loss := next(filter(None, losses), None)):
        reworded = reworded.rejected(loss)
    if refusal := reworded.fault:
        return draft.with_steps([call.step(target, result, refusal)], failed_row).rejected(refusal, failed_row, target)
    return reworded


def _call(
    context: StageContext, draft: Draft, role: str, variables: dict[str, Any], schema: type[BaseModel], seed: int
) -> LLMCall:
    plan, slot = context.plan, draft.slot
    prompt = plan.part(slot).prompts.in_language(slot.language)[role]
    llm = plan.backends.llms[slot.llm]
    return LLMCall(
        "llm", llm, prompt, variables, schema, seed, partial(plan.served_models.fault, slot.split, "llm", llm)
    )


def _tidied(scripts: Iterable[Script]) -> tuple[Script, ...]:
    return tuple(
        script.with_turns(
            {
                at: turn.model_copy(update={"text": _tidy(turn.text)})
                for at, turn in script.turns()
                if turn.role != "tool"
            }
        )
        for script in scripts
    )


def _tidy(text: str) -> str:
    return " ".join(text.split())
