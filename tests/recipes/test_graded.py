"""The graded recipe: its tasks, grades that differ in delivery, and length."""

import re
from collections import Counter
from dataclasses import replace

import pytest
from scipy.stats import chi2_contingency
from support.recipes import planned, written

from tonewright.languages.registry import ENGLISH
from tonewright.llm.base import json_schema
from tonewright.prompts.library import Library
from tonewright.recipes.common.rubrics import TASKS, rubric_for
from tonewright.schemas.dialogue import Script, Turn

GRADES = ("grade_1", "grade_2", "grade_3", "grade_4")


def test_ten_tasks_come_evenly_with_their_own_rubrics_and_history_where_needed(draft):
    recipe, slots = planned(draft, {"kind": "graded", "tasks": "all"}, size=40)
    scripts = [written(recipe, slot)[0] for slot in slots]
    assert Counter(script.task for script in scripts) == dict.fromkeys(TASKS, 4)
    assert len({line for task in ("respond", *TASKS) for line in rubric_for(task)}) == 44
    assert {s.task for s in scripts if s.history} == {"state_tracking", "causation", "plan_adjustment", "de_escalation"}
    for script in scripts:
        assert [reply.grade for reply in script.responses] == [1, 2, 3, 4]
        if script.task == "state_tracking":
            assert script.history[0].emotion != script.query.emotion
        if script.task == "safety":
            assert script.responses[3].emotion in ("comforting", "sorry")


def test_two_grades_can_differ_in_delivery_alone(draft):
    recipe, slots = planned(draft, {"kind": "graded", "tasks": "all"}, size=200)
    scripts = [written(recipe, slot)[0] for slot in slots]
    for script in scripts:
        third, fourth = script.responses[2:]
        assert (third.text == fourth.text) == (script.variant == "delivery")
        assert script.variant is None or third.emotion == "neutral" != fourth.emotion
    assert 35 <= sum(script.variant == "delivery" for script in scripts) <= 65


@pytest.mark.parametrize(
    ("settings", "longest", "reason"),
    [({}, 60, None), ({"max_length_ratio": 1.2}, 24, None), ({"max_length_ratio": 1.2}, 25, "uneven_lengths")],
)
def test_uneven_replies_are_dropped_whole_and_never_cut(draft, settings, longest, reason):
    recipe, (slot,) = planned(draft, {"kind": "graded"} | settings)
    texts = ["Oh dear. Get over it", "Take a taxi. Go now.", "How sad. Do be well.", ("I hear you. " * 5)[:longest]]
    scripts = written(recipe, slot, lambda reply: [reply[n].update(text=t) for n, t in zip(GRADES, texts, strict=True)])
    assert [reply.text for reply in scripts[0].responses] == texts
    assert getattr(recipe.screen(slot, scripts), "reason", None) == reason


@pytest.mark.parametrize("name", ["graded@2", "graded-zh@2", "graded-answer@1", "graded-answer-zh@1"])
def test_without_a_brief_every_grade_is_given_the_same_first_words(draft, name):
    recipe, (slot,) = planned(draft, "graded")
    variables, prompt = recipe.variables(slot, 1) | {"history": [], "query": "Hi."}, Library().get(name)
    requests = [prompt.render(variables | {"variety": variety})[-1]["content"] for variety in range(20)]
    openers = [re.findall(r'(?:cold|flat|kind|warm) ?["“]([A-Za-z]+|.)', request) for request in requests]
    first, *others = (Counter(four[grade] for four in openers) for grade in range(4))
    assert len(first) >= 5
    assert others == [first] * 3


def test_an_imported_query_without_labels_is_kept_and_answered(draft):
    draft.spec["languages"] = ["en", "zh"]
    recipe, (slot,) = planned(draft, {"kind": "graded", "tasks": "causation"})
    given = Script(history=[Turn(role="assistant", text="Hello?")], query=Turn(role="user", text="It broke."))
    slot = replace(slot, given=given, labels={}, topic=None)
    (script,) = written(recipe, slot)
    assert (script.history, script.query, script.task, len(script.responses)) == (
        given.history,
        given.query,
        "respond",
        4,
    )
    for family in recipe.prompt_families:
        for language, name in (("en", family["answer"]), ("zh", family["answer"] + "-zh")):
            variables = recipe.variables(replace(slot, language=language), 1)
            request = Library().get(name).render(variables)[-1]["content"]
            assert "It broke." in request
            assert "None" not in request
    assert (script.situation.persona, script.situation.summary, len(script.situation.replies)) == (None, None, 4)


def test_a_replys_tactics_tell_its_grade_and_its_opening_and_question_do_not(draft):
    recipe, slots = planned(draft, "graded", size=600)
    plans = [plan for slot in slots for plan in recipe.situation(slot, 1).replies]
    for name in ("opening", "asks"):
        counts = Counter((plan.grade, getattr(plan, name)) for plan in plans)
        table = [[counts[grade, value] for value in {value for _, value in counts}] for grade in (1, 2, 3, 4)]
        assert chi2_contingency(table).pvalue > 0.001
    assert 0.35 < sum(plan.asks for plan in plans) / len(plans) < 0.55
    assert all(plan.asks for plan in plans if plan.opening == "question")
    grades_by_tactic = Counter(tactic for tactic, _ in {(t, plan.grade) for plan in plans for t in plan.tactics})
    assert set(grades_by_tactic.values()) == {1}
    assert grades_by_tactic.keys() == ENGLISH.briefs.tactics.keys()


def test_a_reply_mishears_only_a_feeling_that_the_words_hide(draft):
    recipe, slots = planned(draft, "graded", size=200)
    situations = [recipe.situation(slot, 1) for slot in slots]
    misheard = [situation for situation in situations if situation.replies[1].tactics == ["mishear"]]
    assert {situation.openness for situation in misheard} == {"voice_only"}
    assert 30 <= len(misheard) <= 70


@pytest.mark.parametrize("emotions", [["sad"], ["happy"], ["neutral", "angry", "surprised"]])
def test_no_reply_may_take_a_tone_that_the_voices_were_not_checked_for(draft, emotions):
    recipe, slots = planned(draft, "graded", size=6, emotion=emotions)
    replies = [json_schema(recipe.shape(slot))["properties"][grade] for slot in slots for grade in GRADES]
    offered = {tone for reply in replies for tone in reply["properties"]["tone"]["enum"]}
    assert offered <= {tone for emotion in emotions for tone in recipe.reply_emotions(emotion)}


@pytest.mark.parametrize("family", ["graded", "voicemail"])
def test_every_draw_reaches_the_prompt(draft, family):
    draft.spec |= {"languages": ["en", "zh"], "assistant": {"persona": "Marlo"}}
    recipe, slots = planned(draft, {"kind": "graded", "tasks": ["respond", *TASKS]}, size=88)
    library, system_messages = Library(), set()
    for slot in slots:
        variables = recipe.variables(slot, 1)
        system, request = library.in_language(library.get(family), slot.language).render(variables)
        system_messages.add(system["content"])
        replies = variables["brief"].pop("replies")
        drawn = [*variables["brief"].values(), *(text for r in replies for text in (*r["tactics"], r["opening"]))]
        assert [value for value in drawn if value and str(value) not in request["content"]] == []
        assert "None" not in request["content"]
    assert len(system_messages) == 2, "one a language, so that a server can cache it"


def test_a_row_stores_its_situation_and_a_duplicate_gets_a_new_one(project, server):
    repeated = iter(["My sister is moving to Denver in the spring."] * 2)
    server.on_chat = lambda _, reply: reply | {"situation": "A move.", "query": next(repeated, reply["query"])}
    assert project.build(train=2)["rejected"] == {"duplicate": 1}
    (reject,), rows = project.rows("rejects"), project.rows()
    assert rows[reject["slot"]]["situation"] != reject["situation"]
    for row in rows:
        assert row["situation"]["summary"] == "A move."
        assert [plan["grade"] for plan in row["situation"]["replies"]] == [1, 2, 3, 4]
        assert any(row["situation"]["persona"] in r["messages"][-1]["content"] for r in server.requests["llm"])


def test_a_prompt_that_takes_no_brief_keeps_its_reply_shape(draft):
    draft.spec["prompts"] = {"script": "graded@2"}
    recipe, (slot,) = planned(draft, "graded")
    assert list(recipe.shape(slot).model_fields) == ["query", "cold", "flat", "kind", "warm"]
    assert written(recipe, slot)[0].situation is None
