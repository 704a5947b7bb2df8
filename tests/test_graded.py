"""The graded recipe: its tasks, grades that differ in delivery, and length."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest
from support.recipes import planned, written
from support.standin import WORDS

from tonewright.audit import shortcuts
from tonewright.prompts.library import Library
from tonewright.recipes.lengths import levelled
from tonewright.recipes.rubrics import TASKS, rubric_for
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


def test_a_writer_that_says_more_for_a_higher_grade_leaves_no_clue_in_length(draft):
    recipe, slots = planned(draft, "graded", size=150)
    rng, raw, kept = random.Random(0), [], []

    def ramble(reply):
        for grade, name in enumerate(GRADES, 1):
            sentences = (" ".join(rng.sample(WORDS, rng.randint(3, 8))).capitalize() for _ in range(grade))
            reply[name]["text"] = ". ".join(sentences) + "."
            raw.append({"group": len(raw) // 4, "grade": grade, "text": reply[name]["text"]})

    for slot in slots:
        kept += [{"group": slot.index} | reply.model_dump() for reply in written(recipe, slot, ramble)[0].responses]
    before, after = (shortcuts._probe(rows, "grade", shortcuts._lengths, "text") for rows in (raw, kept))
    assert before["balanced_accuracy"] > 0.6
    assert after["balanced_accuracy"] <= 0.35


@pytest.mark.parametrize(
    ("long", "kept"),
    [
        ("Ask Dr. Lee about it. Then go home and rest.", "Ask Dr. Lee about it."),
        ("Well... That is hard! Do you want to talk?", "Well... That is hard!"),
        ("It costs 2.50 a day, so it is not much at all.", "It costs 2.50 a day, so it is not much at all."),
        ("你一定很难过。要不要和我慢慢地说一说？", "你一定很难过。"),
    ],
)
def test_a_reply_is_cut_only_where_a_sentence_ends(long, kept):
    assert levelled(["Oh dear.", long]) == ["Oh dear.", kept]


@pytest.mark.parametrize("name", ["graded", "graded-zh", "graded-answer", "voicemail"])
def test_every_grade_is_given_the_same_first_words(draft, name):
    recipe, (slot,) = planned(draft, "graded")
    variables, prompt = recipe.variables(slot, 1) | {"history": [], "query": "Hi."}, Library().get(name)
    requests = [prompt.render(variables | {"variety": variety})[-1]["content"] for variety in range(210)]
    openers = [re.findall(r'["“](\w+)["”]|(\w+)(?= /|\.$)', request)[-4:] for request in requests]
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
