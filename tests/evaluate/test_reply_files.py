"""Replies as trainers save them, and replies whose speech and text differ."""

import json
import tracemalloc

import pytest
from support.scoring import dataset, graded, lines, row, spoken

from tonewright import api


def test_ms_swifts_response_is_scored_and_never_the_right_grade_beside_it(tmp_path):
    folder = dataset(tmp_path / "dataset", [graded("a")])
    results = [
        {"id": "a", "target": f"response-{grade}", "grade": grade, "messages": [], "response": response}
        for grade, response in enumerate(["<answer>1</answer>", "<answer>1</answer>", "", "<answer>3</answer>"], 1)
    ]
    found = api.evaluate(folder, lines(tmp_path / "results.jsonl", results), "grades")
    assert (found["scores"]["accuracy"]["value"], found["replies"]["missing"]) == (0.25, 1)


@pytest.mark.parametrize("name", ["replies.jsonl", "replies.csv"])
def test_the_replies_are_never_all_in_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tonewright.evaluate.scoring._BATCH", 16)  # the replies that are scored at a time
    folder, path = dataset(tmp_path / "dataset", [graded(str(n)) for n in range(100)]), tmp_path / name
    text = f"<think>{'Très bien. ' * 4000}</think><answer>2</answer>"
    replies = [{"id": n, "target": target, "text": text} for n in range(100) for target in (1, 2, 3, 4)]
    if name.endswith(".csv"):
        path.write_text("id,target,text\n" + "".join("{id},{target},{text}\n".format(**r) for r in replies), "utf-8")
    else:
        lines(path, replies)
    api.evaluate(folder, lines(tmp_path / "few.jsonl", replies[:1]), "grades")  # for the imports
    tracemalloc.start()
    try:
        found = api.evaluate(folder, path, "grades")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (found["replies"]["scored"], found["scores"]["accuracy"]["value"]) == (400, 0.25)
    assert peak < path.stat().st_size / 4


@pytest.fixture
def spec(server):
    endpoint = {"kind": "openai", "base_url": server.url}
    return {"qc": {"judge": endpoint | {"model": "qwen3"}, "asr": endpoint | {"model": "whisper-1"}, "emotion": "none"}}


def test_speech_that_says_something_else_is_what_the_judge_gets(tmp_path, server, spec):
    folder, out = dataset(tmp_path / "dataset", [row("same"), row("other")]), tmp_path / "items.jsonl"
    replies = [
        {"id": "same", "text": "<think>Upset.</think> What a pity.", "audio": spoken(tmp_path, "what a pity")},
        {"id": "other", "text": "I am so sorry.", "audio": spoken(tmp_path, "buy cheap tickets here today")},
    ]
    found = api.evaluate(folder, lines(tmp_path / "replies.jsonl", replies), "empathy", spec=spec, out=out)
    assert [json.loads(line)["scores"]["error_rate"] for line in out.read_text().splitlines()] == [0, 1]
    asked = json.dumps(server.requests["llm"])
    assert "buy cheap tickets" in asked and "I am so sorry." not in asked
    assert any("does not say their `text`" in warning for warning in found["warnings"])


def test_a_cost_limit_that_could_never_act_is_refused(tmp_path, server, spec):
    folder, replies = (
        dataset(tmp_path / "dataset", [row("a")]),
        lines(tmp_path / "r.jsonl", [{"id": "a", "text": "Oh."}]),
    )
    with pytest.raises(api.BadInput, match=r"limits\.cost: no back end has a `price`"):
        api.evaluate(folder, replies, "empathy", spec=spec | {"limits": {"cost": 1}})
    assert server.calls()["llm"] == 0
