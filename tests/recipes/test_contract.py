"""What all five recipes share: examples that plan, and whole builds in both languages and both prompt families."""

import json
from pathlib import Path

import pytest
from support.project import NO_CALLS
from support.recipes import planned
from support.standin import HANZI

from tonewright import api
from tonewright.prompts.library import Library

EXAMPLES = Path(__file__).parents[2] / "examples"
RECIPES = {
    "graded": {"tasks": "all"},
    "cued": {},
    "contrast": {},
    "trajectory": {},
    "control": {"tools": str(EXAMPLES / "tools.json")},
}


@pytest.mark.parametrize("kind", RECIPES)
def test_the_example_plans(kind):
    assert set(api.plan(EXAMPLES / f"{kind}.yaml")["splits"]) == {"train", "test"}


@pytest.mark.parametrize("kind", RECIPES)
def test_a_recipe_fills_both_languages_and_holds_its_prompts_out(project, server, kind):
    project.spec |= {"recipe": {"kind": kind} | RECIPES[kind], "languages": ["en", "zh"]}
    project.spec["splits"] = {"train": {"size": 6}, "test": {"size": 6, "held_out": ["prompt"]}}
    assert project.build()["splits"] == {"train": 6, "test": 6}
    rows = project.rows()
    assert {(row["split"], row["language"]) for row in rows} == {
        (s, x) for s in ("train", "test") for x in ("en", "zh")
    }
    for row in rows:
        prompts = {step["prompt"] for step in row["provenance"] if step["stage"] == "llm"}
        assert {"-zh@" in prompt for prompt in prompts} == {bool(HANZI.search(row["query"]["text"]))}
        assert bool(HANZI.search(row["query"]["text"])) == (row["language"] == "zh")
        assert kind == "graded" or (row["situation"]["persona"] and row["situation"]["summary"])
        turns = [*row["history"], row["query"], *row["responses"]]
        assert [bool(turn["sha256"]) for turn in turns] == [turn["role"] != "tool" for turn in turns]
        assert len({turn["voice"] for turn in turns if turn["role"] != "tool"}) == 2
    assert api.audit(project.out)["ok"]

    # The resolved spec stands alone, and makes the same rows.
    project.spec = project.manifest()["spec"] | {"prompts": {"folder": "dataset/prompts"}}
    server.calls()
    project.build()
    assert (server.calls(), project.rows()) == (NO_CALLS, rows)


@pytest.mark.parametrize("kind", RECIPES)
def test_every_prompt_has_a_mandarin_form_and_its_examples_are_json(draft, kind):
    recipe, slots = planned(draft, {"kind": kind} | RECIPES[kind], size=40)
    library, line = (
        Library(),
        {
            "text": "Hello.",
            "attribute": "scene",
            "missing": ["Oslo"],
            "keep": ["Oslo"],
            "misheard": ["Oslo"],
            "history": [],
            "query": "Hello.",
        },
    )
    for name in {name for family in recipe.prompt_families for name in family.values()}:
        english = library.get(name)
        mandarin = library.in_language(english, "zh")
        assert mandarin is not english
        for prompt in (english, mandarin):
            for slot in slots:
                messages = prompt.render(line | recipe.variables(slot, 1))
                assert bool(HANZI.search(messages[0]["content"])) == (prompt is mandarin)
                assert all(json.loads(message["content"]) for message in messages if message["role"] == "assistant")


@pytest.mark.parametrize(
    ("recipe", "labels", "message"),
    [
        ({"kind": "graded", "tasks": ["safty"]}, {}, "recipe.tasks: unknown task 'safty'; did you mean 'safety'"),
        ({"kind": "graded", "tasks": ["managing", "safety"]}, {}, "'safety' is listed twice"),
        ({"kind": "graded", "tasks": "all"}, {"emotion": "neutral"}, "add an emotion besides neutral"),
        ({"kind": "cued", "tasks": "multi"}, {}, "allow the tasks emotion, but not 'multi'"),
        ("cued", {"emotion": "neutral"}, "needs a cue"),
        ("cued", {"event": "cough"}, "nothing renders the event 'cough'"),
        ("contrast", {"rate": ["fast", "normal"]}, r"two values besides normal in `labels\.rate`"),
        ({"kind": "contrast", "attributes": "emotoin"}, {}, "did you mean 'emotion'"),
        ({"kind": "contrast", "attributes": "emotion"}, {"rate": "fast"}, "would go unused"),
        ("contrast", {"age": ["child", "old"]}, "has no (child|adult|old) voice"),
        ("trajectory", {"emotion": ["sad", "fearful"]}, "remove fearful"),
        ("trajectory", {"emotion": "sad"}, "two or more"),
        ({"kind": "control", "tasks": "function_call"}, {}, "needs `tools`"),
        ("control", {"emotion": "neutral"}, "two emotions to disagree"),
    ],
)
def test_a_recipe_that_cannot_be_made_is_refused_in_the_plan(draft, recipe, labels, message):
    draft.spec |= {"recipe": recipe, "labels": labels}
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save(train=3))


@pytest.mark.parametrize("kind", RECIPES)
def test_rows_that_rest_on_their_emotion_cannot_drop_it(draft, kind):
    draft.spec |= {"recipe": {"kind": kind} | RECIPES[kind], "splits": {"train": {"drop_labels": "emotion"}}}
    with pytest.raises(api.BadInput, match="cannot be dropped"):
        api.plan(draft.save(train=3))
