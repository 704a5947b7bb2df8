"""What a spec will make and what it will cost, worked out without a model."""

from collections import Counter
from typing import Any

from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.schemas.slot import Slot

# Typical of the built-in prompts.
_BYTES_A_TOKEN, _OUTPUT_TOKENS_A_TURN, _CHARACTERS_A_TURN, _SECONDS_A_TURN = 4, 36, 70, 4.5
_JUDGE_TOKENS = 350


def describe_plan(plan: BuildPlan) -> dict[str, Any]:
    """Calls and cost are for a first build in which everything passes at once."""
    spec, checks = plan.spec, plan.backends.checks
    totals: Any = Counter()  # of fractions too
    splits = {name: _describe_split(plan, name, totals) for name in spec.splits}
    totals["cost"] += totals["asr"] * _SECONDS_A_TURN * (getattr(spec.qc.asr, "price", None) or 0) / 1e6
    calls = {stage: round(totals[stage]) for stage in ("llm", "tts", "asr")}
    calls["emotion"] = calls["asr"] if checks.emotion else 0
    calls |= {"witness": calls["asr"]} if checks.witness else {}
    calls |= {"judge": round(totals["judge"])} if plan.backends.judge else {}
    return {"name": spec.name, "splits": splits, "calls": calls, "cost": round(totals["cost"], 6)}


def _describe_split(plan: BuildPlan, name: str, totals: Any) -> dict[str, Any]:
    split = plan.splits[name]
    sampler, recipe, rows, source = split.sampler, split.recipe, split.group_size, split.source_rows
    labels = {axis: Counter(dict.fromkeys(values, 0)) for axis, values in ({} if source else sampler.labels).items()}
    llms, tts = (Counter({backend.name: 0 for backend in used}) for used in (split.llms, split.engines))
    asked = None
    for slot in split.slots():
        for axis, value in slot.labels.items():
            labels.setdefault(axis, Counter())[value] += rows
        written, spoken, recorded = recipe.turns * rows, 0, 0
        if source:
            spoken, recorded = (len(source[slot.index].turns(recorded=kind)) for kind in (False, True))
            written = recipe.turns - 1 if source[slot.index].needs_replies else 0
        if written:
            llms[slot.llm] += rows
            asked = asked or _prompt_tokens(split, slot)
            totals.update(llm=recipe.requests, judge=rows)
            totals["cost"] += (
                _price(plan.backends.llms[slot.llm], asked, written * _OUTPUT_TOKENS_A_TURN) * recipe.requests
            )
            totals["cost"] += _price(plan.backends.judge, _JUDGE_TOKENS, _OUTPUT_TOKENS_A_TURN) * rows
        if clips := written + spoken:
            tts[slot.tts] += rows
            totals["cost"] += clips * _CHARACTERS_A_TURN * (getattr(plan.spec.tts[slot.tts], "price", None) or 0) / 1e6
        totals.update(tts=clips, asr=clips + recorded)
    return {
        "size": split.size,
        "source": source[0].source.name if source else None,
        "labels": {axis: dict(counts) for axis, counts in labels.items()},
        "llms": {llm: {"family": plan.backends.llms[llm].family, "dialogues": n} for llm, n in llms.items()},
        "tts": {engine: {"family": plan.backends.tts[engine].family, "dialogues": n} for engine, n in tts.items()},
        "voices": sorted({voice.name for voices in sampler.voices.values() for voice in voices}),
        "sounds": dict(Counter(sound.label for sound in split.sounds)),
        "topics": sampler.topics,
        "prompts": [prompt.id for prompt in split.prompts.by_role.values() if llms],
        "held_out": split.settings.held_out,
        "held_out_from": split.settings.held_out_from,
    }


def _prompt_tokens(split: SplitPlan, slot: Slot) -> float:
    messages = split.prompts.in_language(slot.language)["script"].render(split.recipe.variables(slot, 1))
    return sum(len(message["content"].encode()) for message in messages) / _BYTES_A_TOKEN


def _price(llm: LanguageModel | None, input_tokens: float, output_tokens: float) -> float:
    price = getattr(llm.settings, "price", None) if llm else None
    return float(price.cost(input_tokens, output_tokens)) if price else 0.0
