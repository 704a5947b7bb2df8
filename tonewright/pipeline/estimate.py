"""What a spec will make and what it will cost, worked out without a model."""

from collections import Counter
from typing import Any

from tonewright.pipeline.blueprint import Blueprint

# Typical of the built-in prompts.
_CHARACTERS_A_TOKEN, _OUTPUT_TOKENS_A_TURN, _CHARACTERS_A_TURN, _SECONDS_A_TURN = 4, 36, 70, 4.5


def describe_plan(blueprint: Blueprint) -> dict[str, Any]:
    """Calls and cost are for a first build in which everything passes at once."""
    spec, turns = blueprint.spec, blueprint.recipe.turns
    splits, cost = {}, 0.0
    for name, pools in blueprint.pools.items():
        labels: dict[str, Counter[str]] = {
            axis: Counter(dict.fromkeys(values, 0)) for axis, values in pools.labels.items()
        }
        llms, tts = Counter(dict.fromkeys(pools.llms, 0)), Counter(dict.fromkeys(pools.voices, 0))
        for slot in blueprint.slots(name):
            for axis, value in slot.labels.items():
                labels[axis][value] += 1
            llms[slot.llm] += 1
            tts[slot.tts] += 1
        messages = blueprint.prompts[name]["script"].render(blueprint.recipe.variables(pools.slot(0), 1))
        input_tokens = sum(len(message["content"]) for message in messages) / _CHARACTERS_A_TOKEN
        for llm, count in llms.items():
            if price := getattr(spec.llms[llm], "price", None):
                cost += count * price.cost(input_tokens, turns * _OUTPUT_TOKENS_A_TURN)
        for engine, count in tts.items():
            cost += count * turns * _CHARACTERS_A_TURN * (getattr(spec.tts[engine], "price", None) or 0) / 1e6
        splits[name] = {
            "size": spec.splits[name].size,
            "labels": {axis: dict(counts) for axis, counts in labels.items()},
            "llms": {llm: {"family": blueprint.llms[llm].family, "dialogues": n} for llm, n in llms.items()},
            "tts": {engine: {"family": blueprint.tts[engine].family, "dialogues": n} for engine, n in tts.items()},
            "voices": sorted({voice.name for voices in pools.voices.values() for voice in voices}),
            "topics": pools.topics,
            "prompts": [prompt.id for prompt in blueprint.prompts[name].values()],
            "held_out": spec.splits[name].held_out,
        }
    dialogues = sum(split.size for split in spec.splits.values())
    clips = dialogues * turns
    cost += clips * _SECONDS_A_TURN * (getattr(spec.qc.asr, "price", None) or 0) / 1e6
    calls = {"llm": dialogues, "tts": clips, "asr": clips, "emotion": clips if blueprint.listener else 0}
    return {"name": spec.name, "splits": splits, "calls": calls, "cost": round(cost, 6)}
