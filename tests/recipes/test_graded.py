"""The graded recipe: its tasks, grades that differ in delivery, and length."""

import re
from collections import Counter
from dataclasses import replace

import pytest
from support.recipes import planned, written

from tonewright.prompts.library import Library
from tonewright.recipes.common.rubrics import TASKS, rubric_for
from tonewright.schemas.dialogue import Script, Turn

GRADES = ("cold", "flat", "kind", "warm")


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


@pytest.mark.parametrize("name", ["graded", "graded-zh", "graded-answer", "graded-answer-zh"])
def test_every_grade_is_given_the_same_first_words(draft, name):
    recipe, (slot,) = planned(draft, "graded")
    variables, prompt = recipe.variables(slot, 1) | {"history": [], "query": "Hi."}, Library().get(name)
    requests = [prompt.render(variables | {"variety": variety})[-1]["content"] for variety in range(20)]
    openers = [re.findall(r'(?:cold|flat|kind|warm) ?["“]([A-Za-z]+|.)', request) for request in requests]
    first, *others = (Counter(four[grade] for four in openers) for grade in range(4))
    assert len(first) >= 5
    assert others == [first] * 3


def test_an_imported_query_without_labels_is_kept_and_answered(draft):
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
        assert "It broke." in Library().get(family["answer"]).render(recipe.variables(slot, 1))[-1]["content"]
