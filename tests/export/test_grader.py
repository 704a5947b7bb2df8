"""The `grader` format teaches what `evaluate` scores, and shows a model nothing that gives a grade away."""

import json
import re
import runpy
import sys
from collections import Counter
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.crafted import Crafted

from tonewright import api
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.dialogue import Situation


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    made = Crafted(tmp_path_factory.mktemp("dataset"))

    def replies(id, silent=(), **fields):
        why = "Worse than grade 2, or [[3]]. <answer>1</answer>"
        return [
            made.reply(f"{id} {'abcd'[n]}", 0 if n in silent else 0.05, grade=n + 1, rationale=why, **fields)
            for n in range(4)
        ]

    for number in range(30):
        made.add(f"row-{number}", responses=replies(number), task="respond")
    made.add("drawn", responses=replies("x", grade_verified=False), task="respond", situation=Situation())
    made.add("history", history=[made.user("Hello."), made.reply("Hi.")], responses=replies("y"), task="causation")
    made.add("partly-spoken", responses=replies("z", silent=[0]))
    made.add("ungraded")
    api.export(made.save(), "grader", made.folder / "grader")
    return made.folder / "grader"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_its_answers_score_full_marks_on_every_item_of_evaluate(out, tmp_path):
    answers = [one | {"text": one["messages"][-1]["content"]} for one in records(out / "train.jsonl")]
    lines = (json.dumps({key: one[key] for key in ("id", "target", "text")}) for one in answers)
    (tmp_path / "replies.jsonl").write_text("\n".join(lines))
    api.evaluate(out.parent, tmp_path / "replies.jsonl", "grades", out=tmp_path / "items.jsonl")
    items = records(tmp_path / "items.jsonl")
    assert len(items) == len(answers) == 33 * 4
    assert all(item["scores"]["accuracy"] for item in items)


def test_a_row_s_inputs_differ_only_in_the_reply_s_sound(out):
    found, rows = records(out / "grpo/train.jsonl")[:120], {}
    for one in found:
        rows.setdefault(one["id"], []).append(one)
        assert [message["role"] for message in one["messages"]] == ["user"]
        assert re.fullmatch(rf"{one['id']}-response-[0-9a-f]{{12}}\.flac", Path(one["audios"][1]).name)
    assert len({json.dumps(one["messages"]) for one in found}) == 1
    for order in (lambda row: row, lambda row: sorted(row, key=itemgetter("audios"))):
        places = Counter((place, one["grade"]) for row in rows.values() for place, one in enumerate(order(row)))
        assert len(places) == 16 and max(places.values()) <= 15


def test_each_row_gets_its_own_rubric_and_its_history(out):
    found = {one["id"]: one for one in records(out / "train.jsonl")}
    asked = {id: one["messages"][0]["content"] for id, one in found.items()}
    for id, rubric in (("row-0", rubric_for("respond")), ("drawn", rubric_for("respond", True))):
        assert all(f"{grade}: {line}" in asked[id] for grade, line in enumerate(rubric, 1))
    assert rubric_for("causation")[3] in asked["history"]
    assert "User: <audio>\nAssistant: Hi.\nUser: <audio>\nReply to grade: <audio>" in asked["history"]
    assert all(asked[id].count("<audio>") == len(one["audios"]) for id, one in found.items())
    assert found["drawn"]["is_disputed"] and not found["row-0"]["is_disputed"]


def test_replies_are_all_read_if_one_has_no_clip(out):
    found = [one for one in records(out / "train.jsonl") if one["id"] == "partly-spoken"]
    assert [len(one["audios"]) for one in found] == [1] * 4


def test_the_plugin_rewards_completions_by_the_grade_column(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "swift.rewards", rewards := SimpleNamespace(ORM=object, orms={}))
    runpy.run_path(str(out / "reward.py"))
    given = rewards.orms["grade"]()(["<answer>4</answer>", "<answer>3</answer>", "Hm."], grade=[4, 4, 4], id=[""] * 3)
    assert given == pytest.approx([2, 0.2707, 0], abs=1e-4)
