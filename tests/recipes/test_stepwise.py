"""`graded` on a small LLM: the query, the best reply and the worse replies are asked for in turn."""

import json
import random
from dataclasses import replace

import pytest
from support.standin import fill, sentence

from tonewright.config.loader import load_spec
from tonewright.llm.base import json_schema
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.pipeline.planning.plan import make_plan
from tonewright.recipes.common.rubrics import TASKS
from tonewright.schemas.dialogue import Script, Turn

SMALL = {"script": "graded-small@1", "refine": "graded-small-answer@2"}


def writing_prompts(project, split="train", **options):
    by_role = make_plan(load_spec(project.save()), **options).splits[split].parts[0].prompts.by_role
    return {role: prompt.id for role, prompt in by_role.items() if role != "reword"}


def in_steps(recipe, prompts, slot):
    """The slot's script from replies that mean nothing, and the messages of each request."""
    requests, chance = [], random.Random(slot.seed)

    def ask(variables, shape, role="refine"):
        requests.append(prompts[role].render(variables))
        return shape.model_validate(fill(json_schema(shape), chance, sentence)).model_dump()

    first = recipe.scripts(slot, 1, ask(recipe.variables(slot, 1), recipe.shape(slot), "script"))
    return recipe.refine(slot, first, ask)[0], requests


def test_only_a_split_with_the_embedded_llm_gets_the_small_prompts(draft):
    draft.hold_everything_out()
    draft.spec["llms"]["other"] = {"kind": "embedded"}
    assert writing_prompts(draft) == {"script": "graded@3"}
    assert writing_prompts(draft, "test") == {"script": "voicemail-small@1", "refine": "voicemail-small-answer@1"}


def test_a_named_or_released_prompt_is_kept_on_the_embedded_llm(draft):
    draft.spec["llms"]["writer"] = {"kind": "embedded"}
    assert writing_prompts(draft) == SMALL
    assert writing_prompts(draft, pins=PromptPins(["graded@2"])) == {"script": "graded@2"}
    draft.spec["prompts"] = {"script": "graded"}
    assert writing_prompts(draft) == {"script": "graded@3"}


@pytest.mark.parametrize("family", ["graded-small", "voicemail-small"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_task_gets_four_grades_from_three_cacheable_prompts(draft, family, language):
    draft.spec |= {"languages": [language], "recipe": {"kind": "graded", "tasks": ["respond", *TASKS]}}
    draft.spec["prompts"] = {"script": family, "refine": f"{family}-answer"}
    split = make_plan(load_spec(draft.save(train=44))).splits["train"]
    recipe, prompts, prefixes = split.parts[0].recipe, split.parts[0].prompts.in_language(language), {}
    for slot in split.slots():
        script, requests = in_steps(recipe, prompts, slot)
        assert [reply.grade for reply in script.responses] == [1, 2, 3, 4]
        assert (script.responses[2].text == script.responses[3].text) == (script.variant == "delivery")
        assert {reply.emotion for reply in script.responses} <= split.requirements.reply_emotions
        asked, *answered = (request[-1]["content"] for request in requests)
        assert script.situation.persona in asked
        assert all(script.query.text in text and script.situation.persona not in text for text in answered)
        assert "None" not in asked + "".join(answered)
        prefixes |= {json.dumps(request[:-1]): request for request in requests}
    examples = [[json.loads(m["content"]) for m in sent if m["role"] == "assistant"] for sent in prefixes.values()]
    keys = [{tuple(example) for example in shown} for shown in examples]
    assert keys == [{("query",)}, {("text", "why")}, {("bland", "off", "rude")}]

    given = Script(query=Turn(role="user", text="It broke."))
    imported = replace(split.slot(0), given=given, labels={}, topic=None)
    script, requests = in_steps(recipe, prompts | {"script": prompts["refine"]}, imported)
    assert (script.query, len(script.responses), len(requests)) == (given.query, 4, 2)
    assert all(json.dumps(sent[:-1]) in prefixes and "None" not in sent[-1]["content"] for sent in requests)


def test_any_llm_can_be_given_the_small_prompts_by_name(project, server):
    project.spec |= {"prompts": {"script": "graded-small"}, "recipe": {"kind": "graded", "max_length_ratio": 9}}
    assert project.build(train=2)["made"]["llm"] == 6
    for row in project.rows():
        assert [reply["grade"] for reply in row["responses"] if reply["rationale"]] == [1, 2, 3, 4]
        prompts = [step["prompt"] for step in row["provenance"] if step["stage"] == "llm"]
        assert prompts == [SMALL["script"], SMALL["refine"], SMALL["refine"]]
