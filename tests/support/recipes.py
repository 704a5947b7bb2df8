"""A recipe on its own, with no build: its planned slots, and scripts from replies that mean nothing."""

import random

from support.standin import fill, mandarin_sentence, sentence
from tonewright.config.loader import load_spec
from tonewright.llm.base import json_schema
from tonewright.pipeline.planning.plan import make_plan


def planned(project, recipe, size=1, **labels):
    """The recipe, and the slots of `size` scripts."""
    project.spec |= {"recipe": recipe, "labels": labels}
    plan = make_plan(load_spec(project.save(train=3)))
    return plan.splits["train"].parts[0].recipe, [plan.splits["train"].sampler.slot(index) for index in range(size)]


def written(recipe, slot, change=lambda reply: None):
    """The slot's scripts. `change` may edit the reply first."""
    shape = recipe.shape(slot)
    reply = fill(json_schema(shape), random.Random(slot.seed), mandarin_sentence if slot.language == "zh" else sentence)
    change(reply)
    return recipe.scripts(slot, 1, shape.model_validate(reply).model_dump())
