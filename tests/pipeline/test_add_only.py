"""A build only adds: published rows stay through any edit of the spec, until the user remakes their split."""

import csv
import json
import shutil
from collections import Counter

import pytest
from support.project import NO_CALLS, run
from support.standin import Raw

from tonewright import api
from tonewright.prompts import library

ONE_ROW = {"llm": 1, "tts": 5, "asr": 5}


def emotions(project, split="train"):
    return Counter(row["query"]["emotion"] for row in project.rows() if row["split"] == split)


def test_no_edit_of_the_spec_loses_a_row_or_buys_one_again(project, server):
    project.spec["labels"] = {"emotion": ["neutral", "happy", "sad", "angry"]}
    project.build(train=8)
    rows, shards, spec = project.rows(), project.manifest()["shards"], project.spec
    server.calls()
    shutil.rmtree(project.out / ".work")
    edits = {
        "labels.emotion": lambda: spec["labels"]["emotion"].reverse(),
        "llms.writer.max_tokens": lambda: project.llm.update(max_tokens=4000),
        "llms.writer.temperature": lambda: project.llm.update(temperature=0.3),
        "splits.train.llms": lambda: spec["llms"].update(second=project.llm | {"model": "qwen3"}),
        "splits.train.tts": lambda: spec["tts"].update(second=project.tts | {"model": "cosyvoice3"}),
        "tts.speaker.voices": lambda: project.tts["voices"].pop(),
        "qc.max_error_rate": lambda: project.qc.update(max_error_rate=0),
        "seed": lambda: spec.update(seed=7),
        "recipe.kind": lambda: spec.update(recipe="trajectory", prompts={}),
    }
    for key, edit in edits.items():
        edit()
        outdated = project.build(train=4)["outdated"]
        assert (server.calls(), project.manifest()["shards"]) == (NO_CALLS, shards)
        assert key in [change["key"] for change in outdated["splits"]["train"]["settings"]]
    assert project.rows() == rows
    assert outdated["rows"] == 8
    assert api.verify(project.out)["ok"]


def test_plan_and_the_command_say_what_a_remake_would_do_and_it_does_that(project, server):
    project.build(train=3, test=2)
    texts = [row["query"]["text"] for row in project.rows()]
    server.calls()
    project.tts |= {"model": "qwen3-tts-next", "price": 1000}
    spec = project.save(train=4)
    files = {path: path.stat().st_mtime_ns for path in project.out.rglob("*")}

    adding, remaking = (api.plan(spec, project.out, remake=remake) for remake in ((), "train"))
    assert files == {path: path.stat().st_mtime_ns for path in project.out.rglob("*")}
    assert adding["dataset"]["train"] == {"keep": 3, "make": 1, "remove": 0}
    assert remaking["dataset"] == {
        "train": {"keep": 0, "make": 4, "remove": 3},
        "test": {"keep": 2, "make": 0, "remove": 0},
    }
    assert adding["calls"] == ONE_ROW | {"emotion": 0}
    assert remaking["cost"] == pytest.approx(4 * adding["cost"])
    assert (
        '3 rows of train were made under other settings (tts.speaker.model was "qwen3-tts")'
        in (adding["outdated"]["message"])
    )

    shown = run("build", spec, "--out", project.out, "--remake", "train").stdout
    assert server.calls() | {"emotion": 0} == remaking["calls"] == {"llm": 1, "tts": 20, "asr": 20, "emotion": 0}
    assert "2 rows of test were made under other settings" in shown
    assert "`--remake test`" in shown
    assert "rows of train were" not in shown
    assert set(texts) < {row["query"]["text"] for row in project.rows()}
    with pytest.raises(api.BadInput, match="no split 'tset'; did you mean 'test'"):
        project.build(remake="tset")


def test_new_rows_lean_toward_balance_and_are_not_outdated(project):
    project.spec["labels"] = {"emotion": ["happy", "sad"]}
    project.build(train=4)
    project.spec["labels"]["emotion"].append("angry")
    first = project.build(train=6)["outdated"]["rows"]
    assert emotions(project) == {"happy": 2, "sad": 2, "angry": 2}
    assert project.build(train=9)["outdated"]["rows"] == first <= 4
    assert emotions(project) == {"happy": 3, "sad": 3, "angry": 3}
    assert "outdated" not in project.build(remake="train")
    assert emotions(project) == {"happy": 3, "sad": 3, "angry": 3}


def test_a_split_that_left_the_spec_stays_until_it_is_remade(project, server):
    project.build(train=2)
    rows = project.rows()
    project.spec["splits"] = {"fit": {"size": 1}}
    project.spec["llms"] = {"other": project.llm}
    summary = project.build()
    assert (summary["splits"], project.rows()[1:]) == ({"fit": 1, "train": 2}, rows)
    assert "train is not in the spec, and its 2 rows stay" in summary["outdated"]["message"]
    assert api.verify(project.out)["ok"]
    assert api.audit(project.out)["ok"]
    assert project.build(remake="train")["splits"] == {"fit": 1}


def test_a_new_split_holds_out_only_what_no_published_row_has_used(project, server):
    project.spec["topics"] = ["work", "pets"]
    project.build(train=4)
    rows = project.rows()
    server.calls()
    project.spec["splits"]["test"] = {"size": 2, "held_out": ["topic"]}
    with pytest.raises(api.BadInput, match="Add more topics"):
        project.build()
    project.spec["topics"] += ["rain", "trains"]
    project.build()
    assert (project.rows()[:4], server.calls()["llm"]) == (rows, 2)
    assert api.audit(project.out)["ok"]


def test_a_promise_that_published_rows_would_break_is_refused_with_the_remedy(project, server):
    project.build(train=1, test=1)
    server.calls()
    project.spec["llms"]["other"] = project.llm | {"model": "qwen3"}
    project.spec["splits"]["train"]["llms"] = "writer"
    project.spec["splits"]["test"] |= {"llms": "other", "held_out": ["llm"]}
    with pytest.raises(api.BadInput, match=r"published rows of both use the LLM family 'deepseek'.*--remake test"):
        project.build()
    assert server.calls() == NO_CALLS
    project.build(remake="test")
    assert server.calls() == ONE_ROW


@pytest.mark.parametrize("until", [None, "write"], ids=["published", "only written"])
def test_a_bare_prompt_name_keeps_its_version_through_an_upgrade(project, server, until, tmp_path, monkeypatch):
    project.spec["prompts"] = {}
    project.build(until, train=2)
    server.calls()
    newest = library.Library().get("graded")
    shutil.copytree(library.BUILT_IN, upgraded := tmp_path / "upgraded")
    (upgraded / "graded@99.jinja").write_text(newest.text.replace("### user", "### user\nBe brief."))
    monkeypatch.setattr(library, "BUILT_IN", upgraded)
    assert library.Library().get("graded").version == 99
    assert "outdated" not in project.build(train=3)
    assert server.calls()["llm"] == 1
    assert {row["provenance"][0]["prompt"] for row in project.rows()} == {newest.id}


def test_an_own_prompt_that_published_rows_used_cannot_change_under_its_name(project, tmp_path):
    (path := tmp_path / "mine/own@1.jinja").parent.mkdir()
    path.write_text("### user\nWrite about {{ topic }}.")
    project.spec["prompts"] = {"folder": "mine", "script": "own"}
    project.build(train=1)
    path.write_text("### user\nWrite more about {{ topic }}.")
    with pytest.raises(api.BadInput, match="next version number"):
        project.build(train=2)
    path.rename(path.with_name("own@2.jinja"))
    project.build()
    assert {row["provenance"][0]["prompt"] for row in project.rows()} == {"own@1"}


def test_a_build_by_hand_keeps_what_was_grown(project, server):
    project.build(train=5)
    server.calls()
    summary = project.build(train=2)
    assert (summary["splits"], summary["version"], server.calls()) == ({"train": 5}, 1, NO_CALLS)


def test_paid_slots_keep_their_draws_when_topics_and_voices_are_added(project, server):
    project.spec["topics"] = ["work", "pets", "rain"]
    project.build("write", train=6)
    server.calls()
    project.spec["topics"].append("trains")
    project.build()
    assert server.calls()["llm"] == 0
    rows = project.rows()
    project.spec["topics"].append("exams")
    project.spec["labels"] = {"emotion": ["angry", "sad", "happy", "neutral"]}
    project.tts["voices"].append("newcomer")
    shard = project.out / project.manifest()["shards"][0]["path"]
    shard.write_bytes(shard.read_bytes()[:-99])
    project.build()
    assert (project.rows(), server.calls()) == (rows, NO_CALLS)

    for shard in project.out.rglob("*.parquet"):  # every copy of the speech
        shard.write_bytes(b"damaged")
    project.build()
    assert (project.rows(), server.calls()) == (rows, NO_CALLS | {"tts": 30})


def test_a_stuck_slot_gets_new_attempts_and_another_topic_in_the_next_run(project, server):
    project.spec["topics"], project.qc["attempts"] = ["espionage", "gardening"], 2
    flagged = Raw(403, b'{"error": {"message": "Your input was flagged by moderation"}}')
    server.on_chat = lambda request, _: flagged if "espionage" in json.dumps(request["messages"]) else None
    project.spec["labels"] = {"emotion": ["sad"]}
    with pytest.raises(api.StoppedShort, match="train is 1 short"):
        project.build(train=2)
    assert project.build()["splits"] == {"train": 2}
    assert max(row["attempt"] for row in project.rows()) > 2
    assert "outdated" not in project.build()


@pytest.mark.parametrize("until", [None, "write"], ids=["published", "only written"])
def test_imported_rows_are_known_by_their_content(project, server, until):
    lines = [("My shift ran late again.", "sad"), ("We finally got the keys.", "happy"), ("Nobody rang me.", "angry")]
    lines.append((lines[0][0], "angry"))

    def build(rows, until=None):
        with (project.folder / "lines.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "emotion"), *rows])
        return project.build(until)

    project.spec["splits"] = {"train": {"source": "lines.csv"}}
    build(lines, until)
    server.calls()
    assert "outdated" not in build(sorted(lines))
    assert server.calls()["llm"] == 0
    rows = project.rows()
    summary = build([("The bus never came.", "sad"), *lines[1:]])
    assert (server.calls(), project.rows()[:4]) == (ONE_ROW, rows)
    assert (summary["splits"], summary["outdated"]["rows"]) == ({"train": 5}, 1)
    assert project.build(remake="train")["splits"] == {"train": 4}
    assert server.calls() == NO_CALLS


def test_a_change_to_a_recipe_of_several_rows_does_not_grow_the_split(project, server):
    project.build(train=1)
    project.spec |= {"recipe": "contrast", "labels": {"emotion": ["neutral", "happy", "sad"]}}
    assert project.build()["splits"] == {"train": 1}
    assert project.build(train=2)["splits"] == {"train": 4}
    server.calls()
    assert (project.build()["splits"], project.build()["splits"]) == ({"train": 4}, {"train": 4})
    assert server.calls() == NO_CALLS
