"""The protocols that have a right answer: grades, choices and control."""

import json

import numpy as np
import pytest
from support.scoring import dataset, graded, lines, listening_spec, response, row, spoken, values
from support.standin import wav

from tonewright import api
from tonewright.evaluate.protocols.choices import choice_in
from tonewright.evaluate.reward import grade_in
from tonewright.schemas.dialogue import Question

CHOICES = ["Happy", "Not happy", "Sad", "A child"]


def test_grades_by_task(tmp_path):
    data = dataset(tmp_path, [graded("a", task="respond"), graded("b", task="conflict")])
    given = {"a": "1244", "b": "3231"}
    records = [
        {"id": id, "target": n, "text": f"Grade: {grade}", "model": "DeepSeek-V3"}
        for id, grades in given.items()
        for n, grade in enumerate(grades, 1)
    ]
    found = api.evaluate(data, lines(tmp_path / "r", records), "grades")
    # The distances are 0 0 1 0 and 2 0 0 3. Their mean square is 14/8, and by chance would be 2.5.
    expected = {"accuracy": 5 / 8, "adjacent_accuracy": 6 / 8, "reward": (10 + 0.2707 + 0.0366) / 8, "kappa": 0.3}
    assert values(found["scores"]) == pytest.approx(expected, abs=1e-4)
    assert {task: s["accuracy"]["value"] for task, s in found["by"]["task"].items()} == {
        "respond": 0.75,
        "conflict": 0.5,
    }
    assert "of the family that wrote this data (deepseek)" in found["warnings"][-1]


def test_the_reward_is_steep():
    assert [round(api.grade_reward(grade, 4), 4) for grade in (4, 3, 2, 1)] == [2, 0.2707, 0.0366, 0]
    assert [api.grade_reward(given, 4) for given in ("<answer>4</answer>", "3 or 4", 5, 3.9, None)] == [2, 0, 0, 0, 0]
    with pytest.raises(api.BadInput):
        api.grade_reward(1, 0)


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("3", 3),
        ("**Score**: 2/4, for 3 reasons.", 2),
        ("<think>Grade 1? Grade 2?</think> On a scale of 1 to 4, I give it 3.", 3),
        ('{"grade": 4, "confidence": 0.9}', 4),
        ("评分为3分", 3),
        ('```json\n{"reason": "Grade 4 needs more.", "Grade": 3}\n```', 3),
        ("It misses 2 cues. Rating: [[3]]", 3),
        ("It misses 2 cues, so \\boxed{3}", 3),
        ("Grade: 3\n- 2 cues are missed", 3),
        ("[[3]] or [[4]]", None),
        ('{"grade": 3.5}', None),
        ("Grade: 3 or 4", None),
        ("Grade: 3-4", None),
        ("Score: 3/5", None),
        ("3.5", None),
        ("10", None),
        ("-1", None),
        ("<think>Grade: 2", None),
    ],
)
def test_a_grade_is_read_from_a_judges_words(text, grade):
    assert grade_in(text) == grade


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("b", 1),
        ("(C) Sad", 2),
        ("not happy.", 1),
        ("A child", 3),
        ("The answer is a child.", 3),
        ("The answer is: B, as the voice is flat.", 1),
        ("Option C fits best.", 2),
        ("<think>The answer is A.</think>D.", 3),
        ("答案是B。", 1),
        ("The answer is b", 1),
        ("Answer: (c)", 2),
        ("c) Sad, as the voice is low.", 2),
        ("B not happy", 1),
        ("C - the voice is low.", 2),
        ("C\n\nThe voice is low.", 2),
        ("The correct answer is C. Option A is wrong.", 2),
        ("The voice is low, so \\boxed{\\text{C}}", 2),
        ('{"reason": "Option A is too bright.", "answer": "sad"}', 2),
        ("The answer is A. No, the answer is B.", None),
        ("The answer is a guess.", None),
        ("The answer is not A", None),
        ("a) Happy b) Not happy", None),
        ("A\nB\nC\nD", None),
        ("\\boxed{A} \\boxed{B}", None),
        ("A woman is speaking.", None),
        ("Answer: A or B", None),
        ("A. Happy B. Not happy C. Sad", None),
        ("E", None),
        ("2", None),
    ],
)
def test_a_choice_is_read_from_a_models_words(text, choice):
    assert choice_in(text, CHOICES) == choice


def test_choices_by_level_and_attribute(tmp_path):
    def questions(attribute):
        heard = Question(question="?", choices=CHOICES, answer=2, level="perception", attribute=attribute)
        return [heard, Question(question="?", choices=["Yes", "No"], answer=0, level="reasoning", attribute=attribute)]

    data = dataset(tmp_path, [row("a", questions=questions("emotion")), row("b", questions=questions("age"))])
    (tmp_path / "r.csv").write_text("id,target,answer,text\na,1,2,\na,2,A,\nb,question-1,,Sad.\nb,2,,No\n")
    found = api.evaluate(data, tmp_path / "r.csv", "choices")
    assert values(found["scores"]) == {"accuracy": 0.75, "chance": 0.375}
    for axis, right, half in (("level", "perception", "reasoning"), ("attribute", "emotion", "age")):
        assert {name: s["accuracy"]["value"] for name, s in found["by"][axis].items()} == {right: 1, half: 0.5}
    (tmp_path / "r.csv").write_text("id,target,answer\na,1,4\n")
    with pytest.raises(api.BadInput, match="index from 0 to 3"):
        api.evaluate(data, tmp_path / "r.csv", "choices")


def test_control_listens_to_the_replies(tmp_path, monkeypatch):
    asked = {"a": "happy", "b": "happy", "c": "sad", "d": "sad", "e": "sad", "f": "sorry", "g": "sorry"}
    rows = [row(id, task="explicit", responses=[response(emotion=emotion)]) for id, emotion in asked.items()]
    (tmp_path / "silent.wav").write_bytes(wav(np.zeros(8000, np.int16)))
    records = [
        {"id": id, "audio": spoken(tmp_path, f"{id} is {heard}")}
        for id, heard in zip("abcf", ["happy", "sad", "sad", "sad"], strict=True)
    ]
    replies = lines(tmp_path / "r", [{"id": "d", "audio": "silent.wav"}, *records])
    data, spec = dataset(tmp_path / "data", rows), listening_spec(tmp_path, monkeypatch)
    found = api.evaluate(data, replies, "control", spec=spec)
    by_emotion = {name: s["emotion_accuracy"]["value"] for name, s in found["by"]["emotion"].items()}
    assert by_emotion == pytest.approx({"happy": 1 / 2, "sad": 1 / 3}, abs=1e-6)
    assert [found["replies"][state] for state in ("scored", "missing", "unreadable", "unscored")] == [3, 1, 1, 2]
    assert "the emotion classifier does not know 'sorry'" in " ".join(found["warnings"])
    assert api.evaluate(data, replies, "control", spec=spec)["made"] == {}


def test_control_warns_when_a_users_recogniser_may_not_know_an_emotion(tmp_path):
    data = dataset(tmp_path, [row(name, responses=[response(emotion=name)]) for name in ("sad", "sorry", "comforting")])
    heard = {"sad": "happy", "sorry": "sorry", "comforting": "neutral"}
    replies = lines(tmp_path / "r", [{"id": id, "heard_emotion": emotion} for id, emotion in heard.items()])
    warnings = api.evaluate(data, replies, "control")["warnings"]
    assert [text.split("'")[1] for text in warnings if text.startswith("No `heard_emotion`")] == ["comforting"]


ALARM = {"name": "set_alarm", "arguments": {"label": "Gym", "hour": 1}}


@pytest.mark.parametrize(
    ("calls", "tool", "call"),
    [
        ([ALARM], 1, 1),
        ([{"function": {"name": "set_alarm", "arguments": '{"hour": 1.0, "label": " gym", "days": null}'}}], 1, 1),
        ([ALARM | {"arguments": {"label": "Gym", "hour": True}}], 1, 0),
        ([ALARM | {"arguments": {"label": "Gym"}}], 1, 0),
        ([ALARM | {"name": "set_timer"}], 0, 0),
        ([ALARM, ALARM], 0, 0),
        ("set_alarm(1)", 0, 0),
        (None, 0, 0),
    ],
)
def test_function_calls(tmp_path, calls, tool, call):
    turns = [response(tool_calls=json.dumps([ALARM])), response(role="tool", text="{}"), response(emotion="neutral")]
    data = dataset(tmp_path, [row("a", task="function_call", responses=turns)])
    found = api.evaluate(data, lines(tmp_path / "r", [{"id": "a", "text": "Sure.", "tool_calls": calls}]), "control")
    assert values(found["scores"]) == {"tool_accuracy": tool, "call_accuracy": call}
