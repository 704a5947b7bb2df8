"""`infer` against a stand-in for the user's model, and `evaluate` on the file that it writes."""

import base64
import json
import re
import shutil
from pathlib import Path

import pytest
from support.project import Project, run
from support.scoring import lines, listening_spec, values
from support.standin import Raw, StandIn, completion, hear, tone, wav

from tonewright import api

TOOLS = str(Path(__file__).parents[2] / "examples/tools.json")


class Model(StandIn):
    """Answers each chat request with `respond(request)`: a Raw response, a message or its text."""

    def respond(self, request):
        return "That sounds hard."

    def _chat(self, request):
        if isinstance(answer := self.respond(request), Raw):
            return answer
        if isinstance(answer, str):
            return completion(answer)
        return Raw(200, json.dumps({"choices": [{"message": answer}]}).encode())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    server = StandIn()
    project = Project(tmp_path_factory.mktemp("infer"), server.url)
    project.spec["splits"] = {
        "train": {"size": 1, "recipe": {"kind": "trajectory", "exchanges": 2}},
        "graded": {"size": 4},
        "contrast": {"size": 3, "recipe": "contrast"},
        "calls": {"size": 1, "recipe": {"kind": "control", "tasks": "function_call", "tools": TOOLS}},
    }
    api.build(project.spec, project.out)
    server.close()
    return project


@pytest.fixture
def model(built, tmp_path):
    model = Model()
    model.dataset, model.out = shutil.copytree(built.out, tmp_path / "dataset"), tmp_path / "replies.jsonl"
    model.settings = {"kind": "openai", "model": "mine", "base_url": model.url, "retries": 0, "concurrency": 1}
    model.spec = {"llms": {"mine": model.settings}}
    model.infer = lambda **options: api.infer(model.dataset, model.spec, "mine", model.out, **options)
    model.rows = lambda split: [row for row in built.rows() if row["split"] == split]
    yield model
    model.close()


def parts(request):
    contents = [message["content"] for message in request["messages"]]
    return [part for one in contents for part in ([{"type": "text", "text": one}] if isinstance(one, str) else one)]


def heard(request):
    return [hear(base64.b64decode(part["input_audio"]["data"])) for part in parts(request) if "input_audio" in part]


def shown(request):
    """The request without its samples, and without the seed that is hashed from them."""
    return re.sub(r'"data": "[^"]+"|"seed": \d+', "", json.dumps(request))


def test_a_grader_is_asked_the_exports_question_and_only_the_audio_tells_the_grade(model, tmp_path):
    grades = {turn["spoken_text"]: turn["grade"] for row in model.rows("graded") for turn in row["responses"]}
    model.respond = lambda request: f"<think>Not 1.</think><answer>{grades[heard(request)[-1]]}</answer>"
    assert model.infer(protocol="grades")["answered"] == 16
    found = api.evaluate(model.dataset, model.out, "grades")
    assert (found["scores"]["accuracy"]["value"], found["replies"]["scored"]) == (1, 16)

    requests = model.requests["llm"]
    assert len({shown(request) for request in requests}) == 1
    orders = {
        tuple(grades[heard(one)[-1]] for one in requests if heard(one)[0] == row["query"]["spoken_text"])
        for row in model.rows("graded")
    }
    assert len(orders) > 1
    api.export(model.dataset, "grader", tmp_path / "export")
    record = json.loads((tmp_path / "export/graded.jsonl").read_text().splitlines()[0])
    assert "".join(part.get("text", "<audio>") for part in parts(requests[0])) == record["messages"][0]["content"]


def test_the_variants_of_a_line_are_asked_the_same_questions(model):
    model.respond = lambda _: "A"
    model.infer(protocol="choices")
    asked = sum(len(row["questions"]) for row in model.rows("contrast"))
    found = api.evaluate(model.dataset, model.out, "choices")
    assert found["replies"]["scored"] == asked == len(model.requests["llm"])
    assert found["scores"]["accuracy"]["value"] == found["scores"]["chance"]["value"]
    assert len({shown(request) for request in model.requests["llm"]}) <= asked / 2


def test_a_reply_is_asked_for_with_audio_alone_and_its_speech_is_saved(model, tmp_path, monkeypatch):
    said = "I am so sad"
    audio = {"data": base64.b64encode(wav(tone(said))).decode(), "transcript": said}
    model.respond = lambda request: {"content": None, "audio": audio} if "audio" in request["modalities"] else "Text."
    assert model.infer(split=["graded", "contrast"])["spoken"] == 7
    assert len({shown(request) for request in model.requests["llm"]}) == 1
    assert {part["type"] for request in model.requests["llm"] for part in parts(request)} == {"input_audio"}

    assert model.infer(split="graded", protocol="coherence")["made"] == {"llm": 0}
    spec = listening_spec(tmp_path, monkeypatch, asr={"kind": "openai", "model": "whisper-1", "base_url": model.url})
    found = api.evaluate(model.dataset, model.out, "coherence", spec=spec)
    assert (found["replies"]["scored"], found["scores"]["error_rate"]["value"]) == (4, 0)


def test_earlier_turns_and_a_system_prompt_come_before_the_query(model):
    model.infer(split="train", system="Be brief.")
    (request,), (row,) = model.requests["llm"], model.rows("train")
    assert [message["role"] for message in request["messages"]] == ["system", "user", "assistant", "user"]
    assert heard(request) == [row["history"][0]["spoken_text"], row["query"]["spoken_text"]]


def test_tools_are_offered_and_calls_are_scored(model):
    (row,) = model.rows("calls")
    calls = [
        call | {"arguments": json.dumps(call["arguments"])} for call in json.loads(row["responses"][0]["tool_calls"])
    ]
    model.respond = lambda _: {"content": None, "tool_calls": [{"type": "function", "function": c} for c in calls]}
    model.infer(split="calls", protocol="control")
    assert [tool["function"] for tool in model.requests["llm"][0]["tools"]] == json.loads(row["tools"])
    assert values(api.evaluate(model.dataset, model.out, "control")["scores"])["call_accuracy"] == 1


def test_a_server_that_refuses_speech_is_asked_for_text(model):
    model.respond = lambda request: Raw(400, b'{"error": "no modalities"}') if "modalities" in request else "Oh dear."
    result = model.infer(split="graded", protocol="control")
    assert (result["answered"], result["spoken"], len(model.requests["llm"])) == (4, 0, 5)
    assert "No reply has speech" in result["warnings"][0]


@pytest.mark.parametrize(("refused", "error"), [(1, b"Exceeds the maximum context length"), (2, b"Cannot speak")])
def test_speech_that_is_refused_for_one_item_is_still_asked_of_the_others(model, refused, error):
    audio = {"data": base64.b64encode(wav(tone("Oh dear"))).decode(), "transcript": "Oh dear"}

    def respond(request):
        if len(model.requests["llm"]) == refused:
            return Raw(400, error)
        return {"audio": audio} if "modalities" in request else "Oh dear."

    model.respond = respond
    result = model.infer(split="graded")
    assert (result["answered"], result["spoken"]) == (4, 3)


def test_two_checkpoints_that_are_served_under_one_model_name_each_give_their_own_replies(model):
    model.spec["llms"]["tuned"] = model.settings

    def replies(name, text):
        model.respond = lambda _: text
        made = api.infer(model.dataset, model.spec, name, model.out, split="graded")["made"]["llm"]
        return made, {json.loads(line)["text"] for line in model.out.read_text().splitlines()}

    assert (replies("mine", "Base."), replies("tuned", "Tuned.")) == ((4, {"Base."}), (4, {"Tuned."}))
    assert (replies("mine", "New."), replies("tuned", "New.")) == ((0, {"Base."}), (0, {"Tuned."}))


def test_a_run_that_reaches_its_limit_or_loses_an_item_continues_without_paying_twice(model):
    model.spec["limits"] = {"cost": 200}
    with pytest.raises(api.BadInput, match="no back end has a `price`"):
        model.infer(split="graded")
    model.settings["price"] = {"input": 1_000_000}  # 100 a request
    with pytest.raises(api.StoppedShort, match=r"limits\.cost") as stopped:
        model.infer(split="graded")
    assert (stopped.value.summary["cost"], model.calls()["llm"], model.out.exists()) == (200, 2, False)

    model.respond = lambda _: Raw(500) if len(model.requests["llm"]) == 1 else "Oh dear."
    with pytest.raises(api.StoppedShort, match="1 of 4 items got no reply"):
        model.infer(split="graded")
    assert len(model.out.read_text().splitlines()) == 3

    spec = lines(model.out.with_name("spec.yaml"), [model.spec])
    done = run("infer", model.dataset, "--spec", spec, "--llm", "mine", "--out", model.out, "--split", "graded")
    assert (done.returncode, len(model.out.read_text().splitlines())) == (0, 4)
    assert "Made: llm 1. Reused: llm 3." in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "grade"}, "did you mean 'graded'"),
        ({"protocol": "choice"}, "did you mean 'choices'"),
        ({"protocol": "grades", "split": "contrast"}, "No row in contrast .* has graded responses"),
    ],
)
def test_bad_arguments_are_refused_and_leave_an_earlier_file_alone(model, options, message):
    model.out.write_text("earlier")
    with pytest.raises(api.BadInput, match=message):
        model.infer(**options)
    assert (model.out.read_text(), model.calls()["llm"]) == ("earlier", 0)
