"""What a spec will make and what it will cost, worked out without a model."""

from collections import Counter
from typing import Any

from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.schemas.slot import Slot

# Typical of the built-in prompts.
_BYTES_A_TOKEN, _OUTPUT_TOKENS_A_TURN, _CHARACTERS_A_TURN, _SECONDS_A_TURN = 4, 36, 70, 4.5
_JUDGE_TOKENS = 350


def describe_plan(plan: BuildPlan) -> dict[str, Any]:
    """Calls and cost are for a first build in which everything passes at once."""
    spec = plan.spec
    totals: Any = Counter()  # of fractions too
    splits = {name: _describe_split(plan, name, totals) for name in spec.splits}
    totals["cost"] += totals["asr"] * _SECONDS_A_TURN * (getattr(spec.qc.asr, "price", None) or 0) / 1e6
    calls = {stage: round(totals[stage]) for stage in ("llm", "tts", "asr")}
    calls["emotion"] = calls["asr"] if plan.listener else 0
    calls |= {"witness": calls["asr"]} if plan.witness else {}
    calls |= {"judge": round(totals["judge"])} if plan.judge else {}
    return {"name": spec.name, "splits": splits, "calls": calls, "cost": round(totals["cost"], 6)}


def _describe_split(plan: BuildPlan, name: str, totals: Any) -> dict[str, Any]:
    samplers, recipe, rows = plan.samplers[name], plan.recipe, plan.group_size(name)
    source = plan.sources.get(name)
    labels = {axis: Counter(dict.fromkeys(values, 0)) for axis, values in ({} if source else samplers.labels).items()}
    llms, tts = (Counter({backend.name: 0 for backend in used}) for used in plan.generators(name))
    asked = None
    for slot in plan.slots(name):
        for axis, value in slot.labels.items():
            labels.setdefault(axis, Counter())[value] += rows
        written, spoken, recorded = recipe.turns * rows, 0, 0
        if source:
            spoken, recorded = (len(source[slot.index].turns(recorded=kind)) for kind in (False, True))
            written = recipe.turns - 1 if source[slot.index].needs_replies else 0
        if written:
            llms[slot.llm] += rows
            asked = asked or _prompt_tokens(plan, slot)
            totals.update(llm=recipe.requests, judge=rows)
            totals["cost"] += _price(plan.llms[slot.llm], asked, written * _OUTPUT_TOKENS_A_TURN) * recipe.requests
            totals["cost"] += _price(plan.judge, _JUDGE_TOKENS, _OUTPUT_TOKENS_A_TURN) * rows
        if clips := written + spoken:
            tts[slot.tts] += rows
            totals["cost"] += clips * _CHARACTERS_A_TURN * (getattr(plan.spec.tts[slot.tts], "price", None) or 0) / 1e6
        totals.update(tts=clips, asr=clips + recorded)
    return {
        "size": plan.sizes[name],
        "source": source[0].source.name if source else None,
        "labels": {axis: dict(counts) for axis, counts in labels.items()},
        "llms": {llm: {"family": plan.llms[llm].family, "dialogues": n} for llm, n in llms.items()},
        "tts": {engine: {"family": plan.tts[engine].family, "dialogues": n} for engine, n in tts.items()},
        "voices": sorted({voice.name for voices in samplers.voices.values() for voice in voices}),
        "sounds": dict(Counter(sound.label for sound in plan.sounds[name])),
        "topics": samplers.topics,
        "prompts": [prompt.id for prompt in plan.prompts.by_split[name].values() if llms],
        "held_out": plan.spec.splits[name].held_out,
    }


def _prompt_tokens(plan: BuildPlan, slot: Slot) -> float:
    messages = plan.prompts.for_slot(slot)["script"].render(plan.recipe.variables(slot, 1))
    return sum(len(message["content"].encode()) for message in messages) / _BYTES_A_TOKEN


def _price(llm: LanguageModel | None, input_tokens: float, output_tokens: float) -> float:
    price = getattr(llm.settings, "price", None) if llm else None
    return float(price.cost(input_tokens, output_tokens)) if price else 0.0
