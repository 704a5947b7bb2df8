"""What a spec will make and what it will cost, worked out without a model."""

from collections import Counter
from typing import Any

from tonewright.llm.base import LanguageModel
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.split import Part, SplitPlan
from tonewright.schemas.slot import Slot
from tonewright.sources.summary import describe_source

# Typical of the built-in prompts.
_BYTES_A_TOKEN, _OUTPUT_TOKENS_A_TURN, _CHARACTERS_A_TURN, _SECONDS_A_TURN = 4, 75, 110, 7.0
_GRADING_TOKENS, _REVIEWING_TOKENS, _TOKENS_A_REVIEW = 350, 450, 40
_CLIP_STAGES = ("asr", "emotion", "witness")


class Estimate:
    """Adds up the calls and cost of slots, as if everything passes at once."""

    def __init__(self, plan: BuildPlan) -> None:
        self._plan = plan
        self._totals: Any = Counter()  # of fractions too
        self._prompt_tokens: dict[tuple[str, str], float] = {}  # by split and recipe

    def add(self, slot: Slot, first: str = "llm") -> None:
        """Count one slot from the stage `first` on. The calls before it are in the journal."""
        plan, totals, split = self._plan, self._totals, self._plan.splits[slot.split]
        part, (written, spoken, recorded) = plan.part(slot), _turns(split, slot)
        if first in ("emotion", "witness", "check"):
            totals[first] += written + spoken + recorded
            return
        is_new = first == "llm" or (first == "asr" and recorded)
        if written and is_new:
            if (split.name, part.name) not in self._prompt_tokens:
                self._prompt_tokens[split.name, part.name] = _prompt_tokens(part, slot)
            tokens = self._prompt_tokens[split.name, part.name], written * _OUTPUT_TOKENS_A_TURN
            totals["llm"] += part.recipe.requests
            totals["cost"] += _price(plan.backends.llms[slot.llm], *tokens) * part.recipe.requests
        if written and (is_new or first == "judge"):
            totals["judge"] += part.group_size
            totals["cost"] += _judge_price(plan, slot, written / part.group_size) * part.group_size
        if is_new or first in ("judge", "tts"):
            totals["tts"] += written + spoken
            totals["cost"] += (written + spoken) * _CHARACTERS_A_TURN * _unit_price(plan.spec.tts[slot.tts])
        clips = written + spoken + recorded
        totals.update({"asr": clips} if first == "asr" and not is_new else dict.fromkeys(_CLIP_STAGES, clips))
        totals["cost"] += clips * _SECONDS_A_TURN * _unit_price(plan.spec.qc.asr)

    def totals(self) -> dict[str, Any]:
        backends = self._plan.backends
        calls = {stage: round(self._totals[stage]) for stage in ("llm", "tts", "asr")}
        calls["emotion"] = round(self._totals["emotion"]) if backends.checks.emotion else 0
        calls |= {"witness": round(self._totals["witness"])} if backends.checks.witness else {}
        calls |= {"judge": round(self._totals["judge"])} if backends.judge else {}
        return {"calls": calls, "cost": round(self._totals["cost"], 6)}


def describe_plan(plan: BuildPlan) -> dict[str, Any]:
    """Calls and cost are for a first build."""
    estimate = Estimate(plan)
    splits = {name: _describe_split(plan, split, estimate) for name, split in plan.splits.items()}
    return {"name": plan.spec.name, "splits": splits} | estimate.totals()


def _turns(split: SplitPlan, slot: Slot) -> tuple[float, int, int]:
    """How many of a slot's turns an LLM writes, how many a source gives as text, and how many as recordings."""
    part = split.part(slot.index)
    if not slot.given:
        return part.recipe.turns * part.group_size, 0, 0
    row = split.source_rows[slot.position]
    if row.cells.stored:  # copied with its clips and checks
        return 0, 0, 0
    return (part.recipe.turns - 1) * row.needs_replies, len(row.turns(recorded=False)), len(row.turns(recorded=True))


def _describe_split(plan: BuildPlan, split: SplitPlan, estimate: Estimate) -> dict[str, Any]:
    sampler, source, labels = split.sampler, split.source_rows, dict[str, Counter[str]]()
    for axis, values in (item for part in split.parts if not source for item in part.sampler.labels.items()):
        labels.setdefault(axis, Counter()).update(dict.fromkeys(values, 0))
    recipes = {part.name: part.scripts * part.group_size for part in split.parts}
    llms, tts = (Counter({backend.name: 0 for backend in used}) for used in (split.llms, split.engines))
    for slot in split.slots():
        estimate.add(slot)
        rows = plan.part(slot).group_size
        for axis, value in slot.labels.items():
            labels.setdefault(axis, Counter())[value] += rows
        written, spoken, _ = _turns(split, slot)
        llms.update({slot.llm: rows} if written else {})
        tts.update({slot.tts: rows} if written or spoken else {})
    return {
        "size": sum(recipes.values()),
        "recipes": {} if source else recipes,
        "source": source[0].source.name if source else None,
        "corpus": describe_source(source) if source else None,
        "labels": {axis: dict(counts) for axis, counts in labels.items()},
        "llms": {llm: {"family": plan.backends.llms[llm].family, "dialogues": n} for llm, n in llms.items()},
        "tts": {engine: {"family": plan.backends.tts[engine].family, "dialogues": n} for engine, n in tts.items()},
        "voices": sorted({voice.name for voices in sampler.voices.values() for voice in voices}),
        "assistant_voices": sorted({voice.name for voice in sampler.assistant_voices.values()}),
        "sounds": dict(Counter(sound.label for sound in split.sounds)),
        "topics": sampler.topics,
        "prompts": [prompt.id for prompt in split.prompts if llms],
        "held_out": split.settings.held_out,
        "held_out_from": split.settings.held_out_from,
    }


def _prompt_tokens(part: Part, slot: Slot) -> float:
    messages = part.prompts.in_language(slot.language)["script"].render(part.recipe.variables(slot, 1))
    return sum(len(message["content"].encode()) for message in messages) / _BYTES_A_TOKEN


def _judge_price(plan: BuildPlan, slot: Slot, turns: float) -> float:
    prompt = plan.judge_prompt_for(plan.part(slot), slot.language)
    if prompt and prompt.reviews_targets:
        return _price(plan.backends.judge, _REVIEWING_TOKENS + turns * _OUTPUT_TOKENS_A_TURN, turns * _TOKENS_A_REVIEW)
    return _price(plan.backends.judge, _GRADING_TOKENS, _OUTPUT_TOKENS_A_TURN)


def _price(llm: LanguageModel | None, input_tokens: float, output_tokens: float) -> float:
    price = getattr(llm.settings, "price", None) if llm else None
    return float(price.cost(input_tokens, output_tokens)) if price else 0.0


def _unit_price(settings: object) -> float:
    """For one character of speech made, or one second transcribed."""
    return (getattr(settings, "price", None) or 0) / 1e6
