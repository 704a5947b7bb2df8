"""The writing stage: a script for each draft, or new words for its failed turn, screened on its own."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, unspoken
from tonewright.pipeline.stages.ingest import import_row
from tonewright.pipeline.stages.judge import judged
from tonewright.pipeline.stages.llm_call import LLMCall
from tonewright.qc.gate import Fault
from tonewright.qc.text.screen import screen_script
from tonewright.qc.text.similarity import normalize_text
from tonewright.recipes.base import Rewording
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script, Step
from tonewright.schemas.slot import Slot


def write_batch(context: StageContext, drafts: list[Draft]) -> list[Draft]:
    return context.each(_write, drafts)


def _write(context: StageContext, draft: Draft) -> Draft:
    if draft.scripts and not draft.failed_turn:
        return draft
    if draft.slot.given and not draft.scripts:
        draft = import_row(context, draft)
        if draft.fault or not context.plan.sources[draft.slot.split][draft.slot.index].needs_replies:
            return draft
    if draft.failed_turn:
        draft = _reword(context, draft, draft.failed_turn)
    else:
        draft = _write_script(context, draft)
        draft = draft if draft.fault else _refine(context, draft)
    return judged(context, draft, partial(_has_later_script, context, draft))


def _write_script(context: StageContext, draft: Draft) -> Draft:
    slot, recipe = _as_imported(draft), context.plan.recipe
    order = _script_order(context, slot, draft.attempt)
    try:
        result = order.send(context.gateway, partial(_has_later_script, context, draft))
    except BadOutput as error:
        fault = Fault("bad_reply", str(error))
        return replace(draft.with_steps([order.step("script", None, fault)]), fault=fault)
    draft = replace(draft, scripts=_tidied(recipe.scripts(slot, draft.attempt, result.reply)))
    examples = " ".join(message["content"] for message in order.request.messages if message["role"] == "assistant")
    draft = _screened(context, draft, "" if slot.given else examples)
    return draft.with_steps([order.step("script", result, draft.fault)])


def _refine(context: StageContext, draft: Draft) -> Draft:
    slot, steps = _as_imported(draft), list[Step]()

    def ask(variables: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
        seed = seed_from(slot.seed, draft.attempt, "refine", len(steps))
        order = _order(context, slot, "refine", variables, shape, seed)
        try:
            result = order.send(context.gateway, partial(_has_later_script, context, draft))
        except BadOutput as error:
            steps.append(order.step("script", None, Fault("bad_reply", str(error))))
            raise
        steps.append(order.step("script", result, None))
        return result.reply

    try:
        refined = context.plan.recipe.refine(slot, list(draft.scripts), ask)
    except BadOutput as error:
        refined = Fault("bad_reply", str(error))
    if isinstance(refined, Fault):
        draft = replace(draft, fault=refined)
    elif tuple(refined) != draft.scripts:
        draft = _screened(context, replace(draft, scripts=_tidied(refined)))
    if draft.fault and steps:
        steps[-1] = steps[-1].model_copy(update={"outcome": draft.fault.reason})
    return draft.with_steps(steps)


def _reword(context: StageContext, draft: Draft, target: str) -> Draft:
    slot, turn = draft.slot, dict(draft.scripts[draft.failed_row].turns())[target]
    variables = {"text": turn.text, "emotion": turn.emotion or turn.semantic_emotion, "language": slot.language}
    order, *later = (
        _order(context, slot, "reword", variables, Rewording, seed_from(slot.seed, draft.attempt, number))
        for number in range(draft.rewordings, max(draft.rewordings, context.plan.spec.qc.rewordings) + 1)
    )
    try:
        result = order.send(context.gateway, lambda: any(context.gateway.stored(other.call) for other in later))
    except BadOutput as error:
        fault = Fault("bad_reply", str(error))
        return replace(draft.with_steps([order.step(target, None, fault)], draft.failed_row), fault=fault)
    text, reworded = _tidy(result.reply["text"]), replace(draft, failed_turn=None)
    # Turns that share their words, in one row or across the group, go on sharing them.
    for row, script in enumerate(draft.scripts):
        for at, other in script.turns():
            if other.text == turn.text and other.role == turn.role and not draft.is_given(at):
                reworded = reworded.with_turn(row, at, unspoken(other).model_copy(update={"text": text}))
                reworded = reworded.with_steps([order.step(at, result, None)], row)
    unchanged = Fault("same_words", f"{target} came back unchanged: {text!r}")
    if (
        refusal := unchanged
        if normalize_text(text) == normalize_text(turn.text)
        else _screened(context, reworded).fault
    ):
        return replace(draft.with_steps([order.step(target, result, refusal)], draft.failed_row), fault=refusal)
    return reworded


def _screened(context: StageContext, draft: Draft, examples: str = "") -> Draft:
    given = dict(draft.slot.given.turns()) if draft.slot.given else {}
    for row, script in enumerate(draft.scripts):
        if fault := screen_script(script, draft.slot.language, examples, human=given.keys()):
            return replace(draft, fault=fault, failed_row=row)
    return replace(draft, fault=context.plan.recipe.screen(_as_imported(draft), list(draft.scripts)))


def _as_imported(draft: Draft) -> Slot:
    """The slot with its given turns as the import left them: transcribed, and with their clips and findings."""
    if draft.slot.given is None:
        return draft.slot
    return replace(draft.slot, given=Script(history=draft.scripts[0].history, query=draft.scripts[0].query))


def _has_later_script(context: StageContext, draft: Draft) -> bool:
    if not context.has_earlier_scripts:  # this run tries in order, and rendering the later prompts is slow
        return False
    slot, later = _as_imported(draft), range(draft.attempt + 1, context.plan.spec.qc.attempts + 1)
    return any(context.gateway.stored(_script_order(context, slot, attempt).call) for attempt in later)


def _script_order(context: StageContext, slot: Slot, attempt: int) -> LLMCall:
    recipe = context.plan.recipe
    return _order(
        context, slot, "script", recipe.variables(slot, attempt), recipe.shape(slot), seed_from(slot.seed, attempt)
    )


def _order(
    context: StageContext, slot: Slot, role: str, variables: dict[str, Any], shape: type[BaseModel], seed: int
) -> LLMCall:
    plan = context.plan
    return LLMCall.of("llm", plan.llms[slot.llm], plan.prompts.for_slot(slot)[role], variables, shape, seed)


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
