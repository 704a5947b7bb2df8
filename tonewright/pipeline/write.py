"""The writing stage: a script for each draft, or new words for its failed turn, screened on its own."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from tonewright.errors import BadOutput
from tonewright.pipeline.draft import Draft, unspoken
from tonewright.pipeline.importing import import_row
from tonewright.pipeline.judge import judged
from tonewright.pipeline.order import Order
from tonewright.pipeline.workshop import Workshop
from tonewright.qc.gate import Fault
from tonewright.qc.script import screen_script
from tonewright.qc.similarity import folded
from tonewright.recipes.base import Rewording
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script, Step
from tonewright.schemas.slot import Slot


def write_batch(shop: Workshop, drafts: list[Draft]) -> list[Draft]:
    return shop.each(_write, drafts)


def _write(shop: Workshop, draft: Draft) -> Draft:
    if draft.scripts and not draft.failed_turn:
        return draft
    if draft.slot.given and not draft.scripts:
        draft = import_row(shop, draft)
        if draft.fault or not shop.blueprint.sources[draft.slot.split][draft.slot.index].needs_replies:
            return draft
    if draft.failed_turn:
        draft = _reword(shop, draft, draft.failed_turn)
    else:
        draft = _write_script(shop, draft)
        draft = draft if draft.fault else _refine(shop, draft)
    return judged(shop, draft, partial(_has_later_script, shop, draft))


def _write_script(shop: Workshop, draft: Draft) -> Draft:
    slot, recipe = _as_imported(draft), shop.blueprint.recipe
    order = _script_order(shop, slot, draft.attempt)
    try:
        result = order.send(shop.caller, partial(_has_later_script, shop, draft))
    except BadOutput as error:
        fault = Fault("bad_reply", str(error))
        return replace(draft.noting([order.step("script", None, fault)]), fault=fault)
    draft = replace(draft, scripts=_tidied(recipe.scripts(slot, draft.attempt, result.reply)))
    examples = " ".join(message["content"] for message in order.request.messages if message["role"] == "assistant")
    draft = _screened(shop, draft, "" if slot.given else examples)
    return draft.noting([order.step("script", result, draft.fault)])


def _refine(shop: Workshop, draft: Draft) -> Draft:
    slot, steps = _as_imported(draft), list[Step]()

    def ask(variables: dict[str, Any], shape: type[BaseModel]) -> dict[str, Any]:
        seed = seed_from(slot.seed, draft.attempt, "refine", len(steps))
        order = _order(shop, slot, "refine", variables, shape, seed)
        try:
            result = order.send(shop.caller, partial(_has_later_script, shop, draft))
        except BadOutput as error:
            steps.append(order.step("script", None, Fault("bad_reply", str(error))))
            raise
        steps.append(order.step("script", result, None))
        return result.reply

    try:
        refined = shop.blueprint.recipe.refine(slot, list(draft.scripts), ask)
    except BadOutput as error:
        refined = Fault("bad_reply", str(error))
    if isinstance(refined, Fault):
        draft = replace(draft, fault=refined)
    elif tuple(refined) != draft.scripts:
        draft = _screened(shop, replace(draft, scripts=_tidied(refined)))
    if draft.fault and steps:
        steps[-1] = steps[-1].model_copy(update={"outcome": draft.fault.reason})
    return draft.noting(steps)


def _reword(shop: Workshop, draft: Draft, target: str) -> Draft:
    slot, turn = draft.slot, dict(draft.scripts[draft.failed_row].turns())[target]
    variables = {"text": turn.text, "emotion": turn.emotion or turn.semantic_emotion, "language": slot.language}
    order, *later = (
        _order(shop, slot, "reword", variables, Rewording, seed_from(slot.seed, draft.attempt, number))
        for number in range(draft.rewordings, max(draft.rewordings, shop.blueprint.spec.qc.rewordings) + 1)
    )
    try:
        result = order.send(shop.caller, lambda: any(shop.caller.stored(other.call) for other in later))
    except BadOutput as error:
        fault = Fault("bad_reply", str(error))
        return replace(draft.noting([order.step(target, None, fault)], draft.failed_row), fault=fault)
    text, reworded = _tidy(result.reply["text"]), replace(draft, failed_turn=None)
    # Turns that share their words, in one row or across the group, go on sharing them.
    for row, script in enumerate(draft.scripts):
        for at, other in script.turns():
            if other.text == turn.text and other.role == turn.role and not draft.is_given(at):
                reworded = reworded.with_turn(row, at, unspoken(other).model_copy(update={"text": text}))
                reworded = reworded.noting([order.step(at, result, None)], row)
    unchanged = Fault("same_words", f"{target} came back unchanged: {text!r}")
    if refusal := unchanged if folded(text) == folded(turn.text) else _screened(shop, reworded).fault:
        return replace(draft.noting([order.step(target, result, refusal)], draft.failed_row), fault=refusal)
    return reworded


def _screened(shop: Workshop, draft: Draft, examples: str = "") -> Draft:
    given = dict(draft.slot.given.turns()) if draft.slot.given else {}
    for row, script in enumerate(draft.scripts):
        if fault := screen_script(script, draft.slot.language, examples, human=given.keys()):
            return replace(draft, fault=fault, failed_row=row)
    return replace(draft, fault=shop.blueprint.recipe.screen(_as_imported(draft), list(draft.scripts)))


def _as_imported(draft: Draft) -> Slot:
    """The slot with its given turns as the import left them: transcribed, and with their clips and findings."""
    if draft.slot.given is None:
        return draft.slot
    return replace(draft.slot, given=Script(history=draft.scripts[0].history, query=draft.scripts[0].query))


def _has_later_script(shop: Workshop, draft: Draft) -> bool:
    if not shop.has_earlier_scripts:  # this run tries in order, and rendering the later prompts is slow
        return False
    slot, later = _as_imported(draft), range(draft.attempt + 1, shop.blueprint.spec.qc.attempts + 1)
    return any(shop.caller.stored(_script_order(shop, slot, attempt).call) for attempt in later)


def _script_order(shop: Workshop, slot: Slot, attempt: int) -> Order:
    recipe = shop.blueprint.recipe
    return _order(
        shop, slot, "script", recipe.variables(slot, attempt), recipe.shape(slot), seed_from(slot.seed, attempt)
    )


def _order(
    shop: Workshop, slot: Slot, role: str, variables: dict[str, Any], shape: type[BaseModel], seed: int
) -> Order:
    blueprint = shop.blueprint
    return Order.of("llm", blueprint.llms[slot.llm], blueprint.prompts.for_slot(slot)[role], variables, shape, seed)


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
