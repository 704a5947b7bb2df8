"""What `cued`, `contrast`, `trajectory` and `control` draw for their default prompts, and what those prompts say."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from support.recipes import planned, written
from support.standin import HANZI

from tonewright.prompts.library import Library
from tonewright.recipes.common.style_requests import requested
from tonewright.schemas.dialogue import Script, Turn

TOOLS = str(Path(__file__).parents[2] / "examples/tools.json")
MOODS = {"emotion": ["neutral", "happy", "sad", "angry"]}
RECIPES = {
    "cued": ({}, MOODS | {"gender": ["female", "male"], "volume": ["quiet", "loud"]}),
    "contrast": ({}, MOODS | {"gender": ["female", "male"], "volume": ["quiet", "loud"]}),
    "trajectory": ({}, MOODS),
    "control": ({"tools": TOOLS}, MOODS),
}


def slots_of(draft, kind, size, language="en", **settings):
    draft.spec["languages"] = [language]
    defaults, labels = RECIPES[kind]
    return planned(draft, {"kind": kind} | defaults | settings, size=size, **labels)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("kind", RECIPES)
def test_both_families_tell_the_llm_what_was_drawn_and_show_no_example(draft, kind, language):
    draft.spec["assistant"] = {"persona": "Marlo"}
    (recipe, slots), library = slots_of(draft, kind, 48, language), Library()
    for family in recipe.prompt_families:
        prompt = library.in_language(library.get(family["script"]), language)
        for slot in slots:
            variables = recipe.variables(slot, 1)
            system, user = (message["content"] for message in prompt.render(variables))
            brief = variables["brief"]
            plans = [text for plan in brief["replies"] for text in (plan["opening"], *plan["tactics"])]
            assert all(text in user for text in ("Marlo", brief["persona"], brief["manner"], brief["angle"], *plans))
            assert not re.search(r"\b(None|True|False)\b", system + user)
            assert bool(HANZI.search(system)) == (language == "zh")


@pytest.mark.parametrize("kind", RECIPES)
def test_a_row_stores_its_draws_and_a_new_attempt_draws_again(draft, kind):
    recipe, slots = slots_of(draft, kind, 12)
    for slot in slots:
        stored = written(recipe, slot, lambda reply: reply.update(summary=" A late\nbus. "))[0].situation
        assert (stored.summary, stored.persona) == ("A late bus.", recipe.variables(slot, 1)["brief"]["persona"])
        assert recipe.situation(slot, 1) == recipe.situation(slot, 1) != recipe.situation(slot, 2)


@pytest.mark.parametrize("kind", RECIPES)
def test_a_prompt_that_takes_no_brief_keeps_its_reply_shape(draft, kind):
    draft.spec["prompts"] = {"script": f"{kind}@1"}
    recipe, slots = slots_of(draft, kind, 8)
    for slot in slots:
        assert not {"summary", "reasoning"} & set(recipe.shape(slot).model_fields)
        assert not {"brief", "turns", "use", "unused"} & set(recipe.variables(slot, 1))
        assert {script.situation for script in written(recipe, slot)} == {None}


def test_a_cued_query_has_a_feeling_only_where_its_voice_is_the_cue(draft):
    recipe, slots = slots_of(draft, "cued", 200)
    situations = [(slot.labels["task"] in ("emotion", "multi"), recipe.situation(slot, 1)) for slot in slots]
    assert all(bool(one.feeling) == bool(one.openness) == is_emotional for is_emotional, one in situations)
    assert all(one.query_length >= 22 for _, one in situations if one.manner == "rambling")
    voice_only = [one.openness == "voice_only" for is_emotional, one in situations if is_emotional]
    assert 0.2 < sum(voice_only) / len(voice_only) < 0.5


@pytest.mark.parametrize(
    ("language", "query", "reasoning", "reason"),
    [
        ("en", "The bus is late.", "That came with a sigh, so they are tired.", "unheard_cue"),
        ("en", "The bus is late.", "Such loud speech suggests a noisy stop.", "unheard_cue"),
        ("en", "The bus is late.", "Quiet speech may mean company, and it is a sight to see.", None),
        ("en", "My son has a cough.", "A cough in a child is a worry.", None),
        ("zh", "车还没来。", "话里夹着咳嗽声，可能着凉了。", "unheard_cue"),
    ],
)
def test_reasoning_may_cite_only_cues_that_are_rendered(draft, language, query, reasoning, reason):
    recipe, (slot,) = slots_of(draft, "cued", 1, language)
    slot = replace(slot, labels=slot.labels | {"task": "volume", "volume": "quiet"})
    scripts = written(recipe, slot, lambda reply: reply.update(query=query, reasoning=reasoning))
    assert reasoning in scripts[0].think
    assert getattr(recipe.screen(slot, scripts), "reason", None) == reason


def test_an_imported_query_gets_a_reply_plan_and_no_invented_situation(draft):
    recipe, (slot,) = slots_of(draft, "cued", 1)
    slot = replace(slot, given=Script(query=Turn(role="user", text="Is it far?")), labels={"emotion": "sad"})
    assert list(recipe.shape(slot).model_fields) == ["reasoning", "tone", "reply"]
    situation = written(recipe, slot)[0].situation
    assert (situation.persona, situation.summary, len(situation.replies)) == (None, None, 1)


def test_each_variant_of_a_contrast_stores_its_own_reply_plan(draft):
    recipe, slots = slots_of(draft, "contrast", 60, attributes=["emotion", "volume"])
    named = []
    for slot in slots:
        scripts = written(recipe, slot)
        assert [plan for script in scripts for plan in script.situation.replies] == recipe.situation(slot, 1).replies
        assert {(script.situation.feeling, script.situation.openness) for script in scripts} == {(None, "voice_only")}
        for script in scripts:
            named += [script.query.emotion] * ("notice_voice" in script.situation.replies[0].tactics)
    assert set(named) == {"happy", "sad", "angry"}


@pytest.mark.parametrize(
    ("query", "wording", "reason"),
    [
        ("The bus came.", "neutral", None),
        ("The bus hit me.", "loaded", "not_neutral"),
        ("I hate the bus.", "neutral", "not_neutral"),
    ],
)
def test_a_loaded_line_is_dropped_with_the_replies_that_were_written_for_it(draft, query, wording, reason):
    recipe, (slot,) = slots_of(draft, "contrast", 1)
    scripts = written(recipe, slot, lambda reply: reply.update(query=query))
    readings = iter([{"plainer": "The bus is blue.", "wording": wording}])
    refined = recipe.refine(slot, scripts, lambda *_: next(readings))
    assert refined.reason == reason if reason else refined == scripts


def test_every_change_of_mood_has_a_cause_and_replies_seldom_repeat_a_tactic(draft):
    recipe, slots = slots_of(draft, "trajectory", 60, exchanges=4)
    repeats = []
    for slot in slots:
        variables = recipe.variables(slot, 1)
        for (before, earlier), (after, turn) in pairwise(zip(variables["path"], variables["turns"], strict=True)):
            assert bool(turn["cause"]) == (before["user"] != after["user"]) == (earlier["feeling"] != turn["feeling"])
        plans = recipe.situation(slot, 1).replies
        assert len(plans) == 4
        repeats += [one.tactics == other.tactics for one, other in pairwise(plans)]
    assert sum(repeats) / len(repeats) < 0.05


@pytest.mark.parametrize(("language", "form"), [("en", "Say it in a {} voice."), ("zh", "用{}的口吻说。")])
def test_a_request_in_the_drawn_word_is_recognised_and_left_as_written(draft, language, form):
    recipe, slots = slots_of(draft, "control", 40, language, tasks="explicit")
    queries = [form.format(recipe.variables(slot, 1)["voice_word"]) for slot in slots]
    for slot, query in zip(slots, queries, strict=True):
        assert requested(query, language) == {slot.labels["reply_emotion"]}
    assert len(set(queries)) > 8


def test_a_call_names_the_arguments_that_its_request_must_not_give(draft):
    recipe, slots = slots_of(draft, "control", 24, tasks="function_call")
    timers = [one for slot in slots if (one := recipe.variables(slot, 1))["tool"]["name"] == "set_timer"]
    assert {("label" in one["tool"]["call"], *one["unused"]) for one in timers} == {(True,), (False, "label")}
