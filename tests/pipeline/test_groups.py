"""Rows that share a script are made, kept, replaced and resplit together."""

import shutil
from collections import Counter

import pytest
from support.project import NO_CALLS

from tonewright import api


@pytest.fixture
def grouped(project):
    project.spec["recipe"] = "contrast"
    project.spec["storage"] = {"shard_mb": 0.001}
    project.qc["takes"] = 1
    return project


def test_a_size_is_rounded_up_to_whole_groups_that_no_shard_cuts_and_growth_keeps(grouped, server):
    assert api.plan(grouped.save(train=4))["splits"]["train"]["size"] == 6
    assert grouped.build()["splits"] == {"train": 6}
    first = grouped.manifest()["shards"]
    assert [shard["rows"] for shard in first] == [3, 3]
    assert [row["slot"] for row in grouped.rows()] == list(range(6))
    shutil.rmtree(grouped.out / ".work")
    server.calls()
    summary = grouped.build(train=9)
    assert (server.calls()["tts"], summary["reused"]["llm"], grouped.manifest()["shards"][:2]) == (6, 4, first)
    assert api.versions(grouped.out, "diff", 1, 2)["splits"]["train"]["added"] == 3


def test_a_query_that_fails_in_one_delivery_costs_the_whole_group(grouped, server):
    server.on_speech = lambda _: "not what was asked for" if len(server.requests["tts"]) == 3 else None
    assert sum(grouped.build(train=3)["rejected"].values()) == 1
    (reject,) = grouped.rows("rejects")
    assert (reject["variant"], reject["slot"]) == ("alternative", 1)
    assert {(row["attempt"], row["query"]["text"] == reject["query"]["text"]) for row in grouped.rows()} == {(2, False)}


def test_a_contrast_of_gender_keeps_its_voices_through_a_rebuild_and_pairs_up_in_a_resplit(grouped, server):
    grouped.spec["labels"] = {"emotion": "neutral", "gender": ["female", "male"]}
    grouped.spec["tts"]["other"] = grouped.tts | {"model": "cosyvoice3"}
    grouped.spec["splits"]["train"]["tts"] = "speaker"
    grouped.build(train=6)
    rows = grouped.rows()
    for target, alternative, neutral in (rows[:3], rows[3:]):
        assert target["query"]["voice"] == neutral["query"]["voice"]
        assert {target["query"]["gender"], alternative["query"]["gender"]} == {"female", "male"}
    server.calls()
    grouped.tts["voices"].append({"name": "f9", "gender": "female"})
    grouped.build()
    assert server.calls() == NO_CALLS

    source, grouped.out = grouped.out, grouped.folder / "new"
    api.resplit(source, "train", grouped.out, tts="other")
    assert server.calls()["llm"] == 0
    for old, new in zip(rows, grouped.rows(), strict=True):
        assert (new["replaces"], new["query"]["gender"]) == (old["id"], old["query"]["gender"])
        assert Counter(step["stage"] for step in new["provenance"]) == {"llm": 2, "tts": 2, "asr": 2}


def test_new_words_for_a_reply_reach_the_grade_that_differs_only_in_delivery(project, server):
    project.spec["recipe"] = {"kind": "graded", "by_delivery": 1.0}
    project.qc["takes"] = 1
    server.on_speech = lambda _: "not what was asked for" if len(server.requests["tts"]) == 5 else None
    project.build(train=1)
    (row,), (reject,) = project.rows(), project.rows("rejects")
    *_, flat, warm = row["responses"]
    assert flat["text"] == warm["text"] == flat["transcript"] != reject["responses"][3]["text"]
    assert (row["attempt"], flat["emotion"] == warm["emotion"]) == (1, False)
