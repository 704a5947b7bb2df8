"""The writing stage: a script for each draft, or new words for its failed turn, screened on its own."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from tonewright.errors import BadOutput
from tonewright.llm.base import Completion, LanguageModel, Request, json_schema
from tonewright.pipeline.caller import Call
from tonewright.pipeline.draft import Draft, unspoken
from tonewright.pipeline.workshop import Workshop
from tonewright.prompts.template import Prompt
from tonewright.qc.gate import Fault
from tonewright.qc.script import screen_script
from tonewright.qc.similarity import folded
from tonewright.recipes.base import Rewording
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script
from tonewright.schemas.slot import Slot


def write_batch(shop: Workshop, drafts: list[Draft]) -> list[Draft]:
    return shop.each(_write, drafts)


@dataclass(frozen=True)
class _Order:
    """One request to an LLM."""

    llm: LanguageModel
    prompt: Prompt
    variables: dict[str, Any]
    request: Request
    call: Call[Completion]

    def recorded(self, draft: Draft, target: str, result: Completion | None, fault: Fault | None) -> Draft:
        step = self.call.step(
            target,
            fault.reason if fault else "passed",
            result,
            {"variables": self.variables, "sampling": self.llm.parameters()}
            | ({"fault": fault.detail} if fault else {}),
            prompt=self.prompt.id,
            prompt_sha256=self.prompt.sha256,
        )
        return replace(draft, steps=(*draft.steps, step), fault=fault)


def _write(shop: Workshop, draft: Draft) -> Draft:
    if draft.script is None:
        return _write_script(shop, draft)
    return _reword(shop, draft, draft.script, draft.failed_turn) if draft.failed_turn else draft


def _write_script(shop: Workshop, draft: Draft) -> Draft:
    slot, recipe = draft.slot, shop.blueprint.recipe
    order, *later = (
        _order(shop, slot, "script", recipe.variables(slot, attempt), recipe.shape(slot), seed_from(slot.seed, attempt))
        for attempt in range(draft.attempt, max(draft.attempt, shop.blueprint.spec.qc.attempts) + 1)
    )
    try:
        # A bad reply is never journalled, but a later attempt that is shows that this one failed.
        if not shop.caller.stored(order.call) and any(shop.caller.stored(other.call) for other in later):
            raise BadOutput("no usable reply came in an earlier run")
        result = shop.caller.run(order.call, lambda: order.llm.complete(order.request))
    except BadOutput as error:
        return order.recorded(draft, "script", None, Fault("bad_reply", str(error)))
    script = recipe.script(slot, result.reply)
    script = script.with_turns({at: turn.model_copy(update={"text": _tidy(turn.text)}) for at, turn in script.turns()})
    examples = " ".join(message["content"] for message in order.request.messages if message["role"] == "assistant")
    fault = screen_script(script, slot.language, examples)
    return order.recorded(replace(draft, script=script), "script", result, fault)


def _reword(shop: Workshop, draft: Draft, script: Script, target: str) -> Draft:
    slot, turn = draft.slot, dict(script.turns())[target]
    variables = {"text": turn.text, "emotion": turn.emotion or turn.semantic_emotion, "language": slot.language}
    order = _order(shop, slot, "reword", variables, Rewording, seed_from(slot.seed, draft.attempt, draft.rewordings))
    try:
        result = shop.caller.run(order.call, lambda: order.llm.complete(order.request))
    except BadOutput as error:
        return order.recorded(draft, target, None, Fault("bad_reply", str(error)))
    text = _tidy(result.reply["text"])
    reworded = script.with_turns({target: unspoken(turn).model_copy(update={"text": text})})
    unchanged = Fault("same_words", f"{target} came back unchanged: {text!r}")
    fault = unchanged if folded(text) == folded(turn.text) else screen_script(reworded, slot.language)
    return order.recorded(draft if fault else replace(draft, script=reworded, failed_turn=None), target, result, fault)


def _order(
    shop: Workshop, slot: Slot, role: str, variables: dict[str, Any], shape: type[BaseModel], seed: int
) -> _Order:
    llm, prompt = shop.blueprint.llms[slot.llm], shop.blueprint.prompts[slot.split][role]
    request = Request(prompt.render(variables), shape, seed)
    call = Call("llm", llm, [request.messages, json_schema(shape), seed], Completion)
    return _Order(llm, prompt, variables, request, call)


def _tidy(text: str) -> str:
    return " ".join(text.split())
