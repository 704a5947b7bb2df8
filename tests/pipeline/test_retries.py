"""Retakes, new words, new scripts, duplicates, and the rejects that each leaves."""

import json
import random
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support.project import NO_CALLS, turns
from support.standin import Raw, completion, hear, wav

from tonewright import api

LINE = "We can sit here for a while, and you can call me tonight."


def plant(server, grade="grade_2", text=LINE):
    """Put a known line in every first script."""

    def on_chat(request, reply):
        if grade in reply:
            reply[grade]["text"] = text

    server.on_chat = on_chat


def spoil_first_take(server, answer):
    """The second take is the one whose instruction says "very"."""
    server.on_speech = lambda sent: answer if sent["input"] == LINE and "very" not in sent["instructions"] else None


def takes(row, target):
    return [(s["take"], s["outcome"]) for s in row["provenance"] if (s["stage"], s["target"]) == ("tts", target)]


@pytest.mark.parametrize(
    ("bad_take", "outcome", "transcribed"),
    [
        (LINE.replace("sit here", "sit here sit here"), "inserted_words", True),
        ("We can sit here for a while, and you", "dropped_words", True),
        (LINE.replace("tonight", "today"), "error_rate", True),
        (np.zeros(16000, np.int16), "silent", False),
        (Raw(200, b""), "synthesis_error", False),
        (Raw(200, b"\x01\x02" * 24000), "synthesis_error", False),
        (Raw(200, wav(np.zeros(99, np.int16)), {"Content-Length": 99999}), "synthesis_error", False),
        (Raw(500), "synthesis_error", False),
    ],
    ids=["repeat", "lost ending", "wrong word", "silence", "empty", "headerless", "cut off", "server error"],
)
def test_a_failed_take_is_recorded_and_retaken(project, server, bad_take, outcome, transcribed):
    plant(server)
    spoil_first_take(server, bad_take)
    summary = project.build(train=1)
    (row,) = project.rows()
    assert takes(row, "response-2") == [(1, outcome), (2, "passed")]
    assert hear(row["response_audio"][1]["bytes"]) == LINE
    assert server.calls() == {"llm": 1, "tts": 6, "asr": 5 + transcribed}
    assert summary["rejected"] == {}


def test_a_hopeless_line_gets_new_words_and_the_other_turns_are_kept(project, server):
    plant(server)
    server.on_speech = lambda request: LINE.replace("call", "tall") if request["input"] == LINE else None
    summary = project.build(train=1)

    assert server.calls() == {"llm": 2, "tts": 8, "asr": 8}
    assert summary["rejected"] == {"error_rate": 1}
    (row,), (reject,) = project.rows(), project.rows("rejects")
    assert takes(row, "response-2") == [(1, "error_rate"), (2, "error_rate"), (3, "error_rate"), (1, "passed")]
    assert row["responses"][1]["text"] == row["responses"][1]["transcript"] != LINE
    assert (row["attempt"], row["responses"][1]["grade"], row["query"]) == (1, 2, reject["query"])
    assert (reject["reason"], reject["responses"][1]["error_rate"]) == ("error_rate", 1 / 13)
    assert "tall" in hear(reject["response_audio"][1]["bytes"])
    assert reject["response_audio"][2] is None

    shutil.rmtree(project.out / ".work")
    assert project.build(train=2)["rejected"] == {"error_rate": 2}
    assert project.rows("rejects")[0] == reject


def test_a_script_is_replaced_with_the_same_labels(project, server):
    server.on_chat = lambda request, reply: (
        reply | {"query": "*sobs* I miss her."} if len(server.requests["llm"]) == 1 else None
    )
    assert project.build(train=1)["rejected"] == {"stage_direction": 1}
    (row,), (reject,) = project.rows(), project.rows("rejects")
    assert (row["attempt"], row["topic"], row["query"]["emotion"]) == (2, reject["topic"], reject["query"]["emotion"])
    assert server.calls() == {"llm": 2, "tts": 5, "asr": 5}


def test_the_same_duplicate_wins_whatever_the_timing(project, server, tmp_path):
    ideas = [LINE, LINE.replace("tonight", "tomorrow"), "My landlord sold the building without a word to anyone."]

    def on_chat(request, reply):
        time.sleep(random.random() * 0.05)
        return reply | {"query": ideas[request["seed"] % 9]} if request["seed"] % 9 < 3 else None

    server.on_chat = on_chat
    project.qc["attempts"] = 8
    outcomes = []
    for concurrency in (2, 40):
        project.llm["concurrency"], project.out = concurrency, tmp_path / str(concurrency)
        summary = project.build(train=20, test=10)
        outcomes.append(([row["id"] for row in project.rows()], summary["rejected"]))
    assert outcomes[0] == outcomes[1]
    assert set(outcomes[0][1]) == {"duplicate", "near_duplicate"}


@pytest.mark.parametrize("until", [None, "write"], ids=["published", "only journalled"])
def test_an_earlier_winner_beats_a_slot_that_now_comes_before_it(project, server, until):
    project.spec["llms"]["other"] = project.llm | {"model": "qwen3"}
    project.spec["splits"] = {"train": {"llms": "writer"}, "test": {"llms": "other"}}
    server.on_chat = lambda request, reply: reply | {"query": LINE} if request["model"] == "qwen3" else None
    project.build(until, train=1, test=1)
    if not until:
        shutil.rmtree(project.out / ".work")
    server.calls()
    server.on_chat = lambda request, reply: reply | {"query": LINE} if len(server.requests["llm"]) == 1 else None
    assert project.build(train=2)["rejected"] == {"duplicate": 1}
    assert [row["split"] for row in project.rows() if row["query"]["text"] == LINE] == ["test"]


def test_a_looser_limit_rejudges_stored_measurements_without_a_model(project, server):
    server.on_transcription = lambda words: words.replace("The ", "A ")
    project.qc.update(takes=1, rewordings=0, attempts=1)
    with pytest.raises(api.StoppedShort, match="error_rate"):
        project.build(train=2)
    assert server.calls()["tts"] == 2
    project.qc["max_error_rate"] = {"en": 0.1}
    assert project.build()["reused"] == {"llm": 2, "tts": 2, "asr": 2, "emotion": 0}
    server.calls()
    project.qc.update(max_error_rate=0, allowed_errors=1)
    project.build()
    assert server.calls() == NO_CALLS


def test_a_tighter_limit_retakes_only_the_clips_that_now_fail(project, server):
    plant(server)
    spoil_first_take(server, LINE.replace("call", "tall"))
    project.qc["max_error_rate"] = 0.1
    project.build(train=2)
    server.calls()
    shutil.rmtree(project.out / ".work")
    project.qc["max_error_rate"] = 0.05
    project.build(remake="train")
    assert server.calls() == {"llm": 0, "tts": 2, "asr": 2}
    assert {turn["error_rate"] for row in project.rows() for turn in turns(row)} == {0}


def test_a_failed_take_whose_audio_is_gone_is_not_spoken_again(project, server):
    plant(server)
    spoil_first_take(server, LINE.replace("call", "tall"))
    project.build(train=1)
    before = project.rows()[0]
    server.calls()
    for change, transcribed, first_take in (({"licence": "MIT"}, 0, "error_rate"), ({"model": "new"}, 5, "not_kept")):
        shutil.rmtree(project.out / ".work")
        project.qc["asr"].update(change)
        project.build(remake="train")
        assert server.calls() == NO_CALLS | {"asr": transcribed}
        assert project.rows()[0]["response_audio"] == before["response_audio"]
        assert takes(project.rows()[0], "response-2") == [(1, first_take), (2, "passed")]


def test_scattered_failures_met_again_on_resuming_are_not_a_dead_back_end(project, server):
    project.llm["concurrency"], project.qc["attempts"] = 1, 1
    server.on_chat = lambda request, reply: (
        completion("") if "voice is sad" in request["messages"][-1]["content"] else None
    )
    with pytest.raises(api.StoppedShort, match="train is 10 short of 'sad'"):
        project.build("write", train=40)
    first_attempts = [request["seed"] for request in server.requests["llm"]]
    server.on_chat = lambda request, _: completion("") if request["seed"] in first_attempts else None
    assert project.build("write")["splits"] == {"train": 40}


def test_a_failure_that_was_worked_around_is_not_paid_for_again(project, server):
    server.on_chat = lambda request, reply: completion(" ") if len(server.requests["llm"]) <= 3 else None
    server.on_speech = lambda request: Raw(500) if len(server.requests["tts"]) == 1 else None
    server.on_transcription = lambda words: Raw(401) if len(server.requests["asr"]) == 5 else None
    with pytest.raises(api.StoppedShort, match="401"):
        project.build(train=1)
    server.calls()
    assert project.build()["rejected"] == {"bad_reply": 1}
    assert server.calls() == NO_CALLS | {"asr": 1}
    assert "earlier run" in json.loads(project.rows()[0]["provenance"][1]["params"])["fault"]


def test_a_recogniser_that_is_down_costs_no_clip(project, server):
    server.on_transcription = lambda _: Raw(503)
    for _ in range(3):
        with pytest.raises(api.StoppedShort, match="503"):
            project.build(train=8)
    server.on_transcription = lambda _: None
    assert project.build()["rejected"] == {}
    assert [len(server.requests[stage]) for stage in ("llm", "tts")] == [8, 40]


def test_a_check_that_fails_once_is_tried_again_on_the_same_clip(project, server):
    server.on_transcription = lambda _: Raw(503) if len(server.requests["asr"]) == 3 else None
    assert project.build(train=1)["rejected"] == {}
    assert server.calls() == {"llm": 1, "tts": 5, "asr": 6}


def test_a_clip_that_the_recogniser_refuses_is_spoken_again(project, server):
    server.on_transcription = lambda _: Raw(400) if len(server.requests["asr"]) == 1 else None
    project.build(train=1)
    assert takes(project.rows()[0], "query") == [(1, "check_error"), (2, "passed")]


@pytest.mark.parametrize(
    "flagged",
    [Raw(403, b'{"error": {"message": "Your input was flagged by moderation"}}'), completion("", "content_filter")],
)
def test_flagged_prompts_reject_their_scripts_and_never_the_run(project, server, flagged):
    project.qc["attempts"], server.on_chat = 1, lambda *_: flagged
    with pytest.raises(api.StoppedShort, match="short of") as stop:
        project.build("write", train=12)
    assert stop.value.summary["rejected"] == {"bad_reply": 12}


def fail_on_the_first_clip(server):
    """Whenever it comes, the recogniser fails on the very first clip that it was sent."""
    usual, broken = server._transcription, []

    def transcribe(body):
        audio = body[body.index(b"RIFF") :][:4000]
        broken[:] = broken or [audio]
        return Raw(500) if audio == broken[0] else usual(body)

    server._transcription = transcribe


def test_a_clip_that_alone_breaks_the_recogniser_is_spoken_again_even_with_no_other_work_left(project, server):
    fail_on_the_first_clip(server)
    project.build(train=1)
    assert takes(project.rows()[0], "query") == [(1, "check_error"), (2, "passed")]
    assert server.calls()["tts"] == 6


def test_a_recogniser_that_answers_only_for_the_test_tone_stops_the_run(project, server):
    server.on_transcription = lambda words: Raw(500) if " my " in words else None
    with pytest.raises(api.StoppedShort, match="8 requests in a row"):
        project.build(train=2)
    assert server.calls()["tts"] <= 10


def test_a_large_build_outlasts_the_few_slots_that_use_up_their_attempts(project, server):
    project.spec["labels"], project.qc["attempts"] = {"emotion": ["sad"]}, 2
    server.on_chat = lambda request, reply: reply | {"query": "<b>"} if request["seed"] % 4 == 0 else None
    summary = project.build("write", train=60)
    assert max(json.loads(line)["attempt"] for line in Path(summary["scripts_file"]).read_text().splitlines()) > 2
    assert summary["splits"] == {"train": 60}
    server.calls()
    assert project.build("write")["scripts"] == summary["scripts"]
    assert server.calls()["llm"] == 0


def test_extra_attempts_are_bounded_by_the_rows_that_pass(project, server):
    project.spec["labels"], project.qc["attempts"] = {"emotion": ["sad"]}, 1
    passing = iter(range(20))
    server.on_chat = lambda _, reply: reply | {"query": "<b>"} if next(passing, None) is None else None
    with pytest.raises(api.StoppedShort, match="10 short"):
        project.build("write", train=30)
    assert server.calls()["llm"] <= 32
