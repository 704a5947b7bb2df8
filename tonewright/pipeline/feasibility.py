"""Refuse a label that no configured back end can render, before any money is spent."""

from dataclasses import replace
from itertools import product

from tonewright.errors import BadInput
from tonewright.pipeline.spec_file import SpecFile
from tonewright.prompts.template import Prompt
from tonewright.recipes.base import Recipe
from tonewright.recipes.planner import Pools, fitting
from tonewright.tts.base import SpeechEngine


def check_split(
    file: SpecFile, recipe: Recipe, pools: Pools, engines: list[SpeechEngine], prompts: dict[str, Prompt]
) -> None:
    for axis in pools.labels.keys() - {"emotion", "gender", "age"}:
        raise file.error(
            ("labels", axis),
            f"the {file.spec.recipe.kind} recipe cannot render {axis}; it renders emotion, gender and age",
        )
    for language in pools.languages:
        if language not in recipe.languages:
            known = ", ".join(recipe.languages)
            raise file.error(["languages"], f"the {file.spec.recipe.kind} recipe has no '{language}'; it has {known}")
    for engine in engines:
        _check_engine(file, recipe, pools, engine)
    _check_prompts(file, recipe, pools, prompts)


def _check_engine(file: SpecFile, recipe: Recipe, pools: Pools, engine: SpeechEngine) -> None:
    for language in pools.languages:
        if not engine.speaks(language):
            raise file.error(["languages"], f"'{engine.name}' does not speak '{language}'")
    if "emotion" not in file.spec.splits[pools.split].drop_labels:
        asked = set(pools.labels["emotion"])
        for_replies = {tone for emotion in asked for tone in recipe.reply_emotions(emotion)}
        if missing := asked - engine.emotions or for_replies - engine.emotions:
            raise file.error(
                ("labels", "emotion") if missing & asked else ("tts", engine.name),
                f"'{engine.name}' cannot render {', '.join(sorted(missing))}"
                f"{'' if missing & asked else ' for the replies'}; it renders "
                f"{', '.join(sorted(engine.emotions)) or 'no emotion'}. Use another TTS or other labels, "
                f"or give {pools.split} `drop_labels: [emotion]` (in a resplit, --drop-label emotion).",
            )
    axes = {axis: values for axis, values in pools.labels.items() if axis in ("gender", "age")}
    for values in product(*axes.values()):
        if not fitting(pools.voices[engine.name], dict(zip(axes, values, strict=True))):
            raise file.error(
                ("labels", list(axes)[-1]),
                f"'{engine.name}' has no {' '.join(values)} voice for {pools.split}. "
                f"Add such a voice, with its {' and '.join(axes)} stated, or remove the label.",
            )


def _check_prompts(file: SpecFile, recipe: Recipe, pools: Pools, prompts: dict[str, Prompt]) -> None:
    slot = pools.slot(0)
    try:
        for values in product(*pools.labels.values()):
            variables = recipe.variables(replace(slot, labels=dict(zip(pools.labels, values, strict=True))), 1)
            prompts["script"].render(variables)
        prompts["reword"].render({"text": "Hello.", "emotion": "neutral", "language": slot.language})
    except BadInput as error:
        raise file.error(["prompts"], str(error)) from None
