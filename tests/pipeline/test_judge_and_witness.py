"""The second opinions: a judge on the grades, and a witness on the emotion."""

import json
import re
from itertools import count

import pytest
from support.project import NO_CALLS, turns

from tonewright import api
from tonewright.backends.base import Identity
from tonewright.config import registry
from tonewright.errors import BadOutput
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.schemas.settings import BackendSettings

GRADES = {f"grade_{grade}": grade for grade in (1, 2, 3, 4)}


def judge_with(project, server, verdict):
    """The judge knows each reply's true grade from the writer's answer, and reports `verdict` of it."""
    project.qc["judge"] = project.llm | {"model": "Qwen/Qwen3-32B"}
    project.spec.setdefault("prompts", {})["judge"] = "judge@1"
    written, shown, calls = {}, [], count(1)

    def on_chat(request, reply):
        if "query" in reply:
            written.update({reply[name]["text"]: grade for name, grade in GRADES.items()})
            return None
        prompt = request["messages"][-1]["content"]
        replies = {letter: json.loads(line) for letter, line in re.findall(r"Reply (\w): (.*)", prompt)}
        assert all(seen.keys() == {"text", "emotion"} for seen in replies.values())
        shown.append(tuple(written[seen["text"]] for seen in replies.values()))
        call = next(calls)
        return {letter: verdict(written[seen["text"]], call) for letter, seen in replies.items()}

    server.on_chat = on_chat
    return shown


def test_a_contradicted_script_is_replaced_before_any_speech(project, server):
    shown = judge_with(project, server, lambda grade, call: 5 - grade if call == 1 else grade)
    summary = project.build(train=4)
    assert (summary["rejected"], summary["made"]["judge"], summary["made"]["tts"]) == ({"grade_contradicted": 1}, 5, 20)
    assert len(set(shown)) > 2, "the replies are shuffled"
    assert {reply["grade_verified"] for row in project.rows() for reply in row["responses"]} == {True}
    step = next(
        step for step in api.trace(project.out, project.rows()[0]["id"])["provenance"] if step["stage"] == "judge"
    )
    assert (step["family"], step["prompt"], len(step["messages"])) == ("qwen", "judge@1", 2)


def test_a_judge_added_later_marks_the_same_scripts_and_speech(project, server):
    judge_with(project, server, lambda grade, _: {3: 4, 4: 3}.get(grade, grade))
    judge = project.qc.pop("judge")
    project.build(train=2)
    server.calls()
    project.spec["llms"]["second"], project.spec["splits"]["train"]["llms"] = judge, "writer"
    project.qc |= {"judge": "second", "on_contradiction": "mark"}
    assert project.build(remake="train")["rejected"] == {}
    assert server.calls() == NO_CALLS | {"llm": 2}
    for row in project.rows():
        assert [reply["grade_verified"] for reply in row["responses"]] == [True, True, False, False]


def test_a_script_that_the_judge_failed_on_stays_replaced(project, server):
    project.qc["judge"] = project.llm | {"model": "Qwen/Qwen3-32B"}
    project.spec.setdefault("prompts", {})["judge"] = "judge@1"
    project.qc["on_contradiction"] = "reject"
    server.on_chat = lambda _, reply: (
        None if "query" in reply else dict.fromkeys(reply, 0 if len(server.requests["llm"]) < 5 else 2)
    )
    shown = project.build(until="write", train=1)
    assert shown["rejected"] == {"judge_error": 1}
    project.build()
    assert project.rows()[0]["query"]["text"] == shown["scripts"][0]["query"]["text"]


class HearsOnlySadness(Listener):
    Settings = BackendSettings
    identity = Identity("hears-only-sadness")

    def listen(self, clip):
        return EmotionPrediction(emotion="sad", confidence=1.0, scores={"sad": 1.0, "angry": 0.0})


class Deaf(HearsOnlySadness):
    identity = Identity("deaf")

    def listen(self, clip):
        raise BadOutput("no sound came through")


@pytest.fixture
def listeners(monkeypatch):
    for kind, name in (("sad", "HearsOnlySadness"), ("deaf", "Deaf")):
        monkeypatch.setitem(registry._BUILT_IN["emotion"], kind, f"{__name__}:{name}")


def test_the_witness_is_recorded_on_every_clip_and_never_gates(project, server, listeners):
    project.spec["labels"] = {"emotion": ["sad", "angry"]}
    project.qc["takes"] = 1
    mistakes = iter(["not what was asked for"])
    server.on_speech = lambda _: next(mistakes, None)
    rejected = project.build(train=2)["rejected"]
    server.calls()
    project.qc["witness"] = "sad"
    assert project.build()["rejected"] == rejected != {}
    assert server.calls() == NO_CALLS
    clips = [turn for row in project.rows() for turn in turns(row)]
    assert {turn["witness_emotion"] for turn in clips} == {"sad"}
    angry = sum(turn["emotion"] == "angry" for turn in clips)
    # It knows only these two, so no other label counts for it or against it.
    assert api.audit(project.out)["listeners"] == [
        {"split": "train", "emotion": "angry", "clips": angry, "gate": None, "witness": 0.0},
        {"split": "train", "emotion": "sad", "clips": 1, "gate": None, "witness": 1.0},
    ]
    assert f"| angry | {angry} |  | 0% |" in (project.out / "README.md").read_text()


def test_a_witness_that_a_resplit_adds_is_not_scored_on_the_splits_that_it_never_heard(project, listeners, tmp_path):
    project.spec["labels"] = {"emotion": ["sad"]}
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    project.spec["splits"] = {name: {"size": 1, "tts": "speaker"} for name in ("train", "test")}
    project.build()
    more, new = tmp_path / "more.yaml", tmp_path / "new"
    more.write_text("qc: {witness: sad}")
    api.resplit(project.out, "test", new, tts="other", spec=more)
    heard = api.audit(new)["listeners"]
    assert {row["split"] for row in heard} == {"test"}
    assert {"split": "test", "emotion": "sad", "clips": 1, "gate": None, "witness": 1.0} in heard
    assert "| sad |" not in (new / "README.md").read_text()


def test_a_witness_that_fails_costs_no_clip_until_it_is_plainly_broken(project, listeners):
    project.qc["witness"] = "deaf"
    assert project.build(train=1)["rejected"] == {}
    assert {step["outcome"] for step in project.rows()[0]["provenance"] if step["stage"] == "witness"} == {
        "check_error"
    }
    with pytest.raises(api.StoppedShort, match="8 requests in a row to 'witness' failed"):
        project.build(train=3)


def test_the_gates_own_listener_is_no_witness(draft):
    draft.qc |= {"emotion": "embedded", "witness": "embedded"}
    with pytest.raises(api.BadInput, match=r"qc\.witness: this is the same model as `qc\.emotion`"):
        api.plan(draft.save())


def test_an_endpoint_that_writes_and_judges_has_one_set_of_limits(project, server):
    project.llm["concurrency"], project.qc["judge"], project.qc["on_contradiction"] = 2, "writer", "mark"
    server.delay["llm"] = 0.1
    assert project.build("write", train=10)["made"]["judge"] == 10
    assert server.most_in_flight["llm"] == 2
