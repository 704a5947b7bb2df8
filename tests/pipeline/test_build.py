"""What a finished build holds, and what building again does."""

import hashlib
import io
import json
import shutil
from collections import Counter

import pyarrow.parquet as pq
import pytest
import soundfile
from support.project import NO_CALLS, clips, turns
from support.standin import hear

from tonewright import api
from tonewright.prompts.library import Library


def test_rows_hold_their_audio_labels_and_provenance(project, server):
    summary = project.build(train=8, test=4)

    assert summary["splits"] == {"train": 8, "test": 4}
    assert summary["made"] == {"llm": 12, "tts": 60, "asr": 60, "emotion": 0}
    assert server.calls() == {"llm": 12, "tts": 60, "asr": 60}
    rows = project.rows()
    assert len({row["id"] for row in rows}) == 12
    assert set(Counter(row["query"]["emotion"] for row in rows).values()) == {3}
    for row in rows:
        assert [reply["grade"] for reply in row["responses"]] == [1, 2, 3, 4]
        assert all(reply["rationale"] and reply["emotion"] for reply in row["responses"])
        assert row["query"]["voice"] != row["responses"][0]["voice"]
        for turn, clip in zip(turns(row), clips(row), strict=True):
            assert hear(clip["bytes"]) == turn["text"] == turn["transcript"]
            assert hashlib.sha256(clip["bytes"]).hexdigest() == turn["sha256"]
            assert soundfile.info(io.BytesIO(clip["bytes"])).duration == pytest.approx(turn["duration"])
            assert clip["path"].endswith(".flac")
            assert (turn["emotion_verified"], turn["grade_verified"]) == (None, None)
        script, speech, *_ = row["provenance"]
        assert [step["stage"] for step in row["provenance"]] == ["llm"] + ["tts", "asr"] * 5
        assert (script["family"], script["served_model"]) == ("deepseek", "deepseek-flash")
        assert script["prompt_sha256"] == file_hash(project.out / "prompts" / f"{script['prompt']}.jinja")
        assert row["query"]["emotion"] in json.loads(speech["params"])["controls"]["instructions"]


def test_provenance_renders_the_very_prompt_that_was_sent(project, server):
    project.build(train=1)
    step = project.rows()[0]["provenance"][0]
    (request,) = server.requests["llm"]
    prompt = Library(project.out / "prompts").get(step["prompt"])
    assert prompt.render(json.loads(step["params"])["variables"]) == request["messages"]
    assert step["seed"] == request["seed"]


@pytest.mark.parametrize("keep_work", [True, False])
def test_building_again_calls_no_model_and_changes_nothing(project, server, keep_work):
    project.build()
    before = project.manifest()
    server.calls()
    if not keep_work:
        shutil.rmtree(project.out / ".work")
    summary = project.build()
    assert server.calls() == NO_CALLS
    assert summary["reused"] == {"llm": 4, "tts": 20, "asr": 20, "emotion": 0}
    assert project.manifest() == before


@pytest.mark.parametrize("keep_work", [True, False])
def test_growing_by_ten_makes_only_those_ten(project, server, keep_work):
    project.build(train=6, test=3)
    old = project.rows()
    server.calls()
    if not keep_work:
        shutil.rmtree(project.out / ".work")
    project.build(train=16)
    assert server.calls() == {"llm": 10, "tts": 50, "asr": 50}
    rows = project.rows()
    assert len(rows) == 19
    assert all(row in rows for row in old)
    assert api.sql(project.out / "versions/1", "SELECT count(*) AS n FROM dialogues") == [{"n": 9}]


def test_shrinking_and_regrowing_are_free_and_leave_no_stale_shard(project, server):
    project.build(train=6)
    old = project.rows()
    server.calls()
    shutil.rmtree(project.out / ".work")
    project.build(remake="train", train=2)
    assert project.rows() == old[:2]
    assert [f"data/{path.name}" for path in (project.out / "data").iterdir()] == [
        project.manifest()["shards"][0]["path"]
    ]
    project.build(train=6)
    assert project.rows() == old
    assert server.calls() == NO_CALLS


def test_addresses_concurrency_and_names_do_not_redo_work(project, server):
    project.build()
    server.calls()
    shutil.rmtree(project.out / ".work")
    project.llm.update(concurrency=2, base_url=server.url + "/", price={"input": 5.0}, licence="MIT")
    project.spec["tts"] = {"renamed": project.tts}
    project.build(remake="train")
    assert server.calls() == NO_CALLS
    steps = project.rows()[0]["provenance"]
    assert (steps[0]["licence"], steps[1]["generator"]) == ("MIT", "renamed")


def test_a_new_tts_keeps_the_scripts_and_a_new_asr_keeps_the_speech(project, server):
    project.build()
    texts = [[turn["text"] for turn in turns(row)] for row in project.rows()]
    server.calls()
    for settings, expected in ((project.tts, {"tts": 20, "asr": 20}), (project.qc["asr"], {"asr": 20})):
        shutil.rmtree(project.out / ".work")
        settings["model"] += "-next"
        project.build(remake="train")
        assert server.calls() == NO_CALLS | expected
        assert [[turn["text"] for turn in turns(row)] for row in project.rows()] == texts


def test_until_write_shows_scripts_and_pays_for_no_speech(project, server):
    scripts = project.build(until="write")["scripts"]
    assert server.calls() == NO_CALLS | {"llm": 4}
    assert not (project.out / "manifest.json").exists()
    project.build()
    assert server.calls()["llm"] == 0
    assert [row["query"]["text"] for row in project.rows()] == [script["query"]["text"] for script in scripts]


def test_shards_and_row_groups_are_bounded(project):
    project.spec["storage"] = {"shard_mb": 0.4, "row_group_mb": 0.15}
    project.build(train=16)
    shards = project.manifest()["shards"]
    assert len(shards) > 2
    for shard in shards:
        path = project.out / shard["path"]
        file = pq.ParquetFile(path)
        assert (file_hash(path), file.metadata.num_rows) == (shard["sha256"], shard["rows"])
        assert path.stat().st_size < 450_000
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group).to_pylist()
            assert sum(len(clip["bytes"]) for row in rows for clip in clips(row)) < 150_000
    assert [row["slot"] for row in project.rows()] == list(range(16))


def test_datasets_opens_a_moved_folder_and_sees_it_grow(project, tmp_path):
    import datasets

    project.spec["name"] = 'calls: "a" | <b>\n---'
    project.build(train=3, test=2)
    project.out = project.out.rename(tmp_path / "moved")
    shutil.rmtree(project.out / ".work")
    loaded = datasets.load_dataset(str(project.out), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 3, "test": 2}
    assert isinstance(loaded["test"].features["query_audio"], datasets.Audio)
    assert isinstance(loaded["test"].features["response_audio"].feature, datasets.Audio)
    assert hear(loaded["test"][0]["response_audio"][3]["bytes"]) == loaded["test"][0]["responses"][3]["text"]

    project.build(train=5)
    assert datasets.load_dataset(str(project.out), cache_dir=tmp_path / "cache").num_rows == {"train": 5, "test": 2}


def test_stages_overlap_within_each_back_ends_concurrency(project, server):
    project.llm["concurrency"], project.tts["concurrency"] = 3, 5
    project.build("write", train=1)  # so that no first import holds up a stage
    server.delay.update(llm=0.25, tts=0.05)
    project.build(train=64)
    assert server.overlapped
    assert (server.most_in_flight["llm"], server.most_in_flight["tts"]) == (3, 5)


def test_held_out_voices_stay_on_their_side_when_voices_are_added(project):
    project.spec["splits"]["test"] = {"held_out": ["voice"]}
    sides = {"train": set(), "test": set()}
    for extra in ([], [{"name": f"new{n}", "gender": "female"} for n in range(5)]):
        project.tts["voices"] += extra
        project.build(train=12 + 8 * len(extra), test=8 + 4 * len(extra))
        for row in project.rows():
            sides[row["split"]] |= {turn["voice"] for turn in turns(row)}
    assert not sides["train"] & sides["test"]
    assert all(any(voice.startswith("new") for voice in side) for side in sides.values())


def test_adding_a_topic_and_a_voice_remakes_no_row(project, server):
    project.spec["topics"] = ["work", "pets", "rain"]
    project.build(train=8)
    old = project.rows()
    server.calls()
    project.spec["topics"].append("trains")
    project.tts["voices"].append("newcomer")
    project.build(train=12)
    assert server.calls() == {"llm": 4, "tts": 20, "asr": 20}
    assert project.rows()[:8] == old

    project.spec["topics"].remove("pets")
    about_pets = sum(row["topic"] == "pets" for row in project.rows())
    project.build(remake="train")
    assert server.calls()["llm"] == about_pets > 0


def test_stating_a_family_keeps_the_work_and_stating_another_does_not(project, server):
    project.llm["model"] = "house-7b"
    for family, written in ((None, 4), ("house", 0), ("barn", 4)):
        shutil.rmtree(project.out / ".work", ignore_errors=True)
        project.llm["family"] = family
        project.build(remake="train")
        assert (server.calls()["llm"], project.rows()[0]["provenance"][0]["family"]) == (written, family)


def test_a_held_out_split_can_be_renamed_or_give_up_its_promise(project):
    project.spec["tts"]["own"] = project.tts | {"model": "cosyvoice3", "voices": ["ann", "bob"]}
    earlier = ()
    for name, held_out in (("test", ["voice"]), ("final", ["voice"]), ("final", []), ("last", [])):
        project.spec["splits"] = {
            "train": {"size": 1, "tts": "speaker"},
            name: {"size": 1, "tts": "own", "held_out": held_out},
        }
        assert project.build(remake=earlier)["splits"] == {"train": 1, name: 1}
        earlier = name


def test_a_dropped_label_is_null_and_is_not_asked_of_the_engine(project, server):
    project.tts["emotions"] = []
    project.spec["splits"]["train"]["drop_labels"] = ["emotion"]
    project.build()
    assert not any("instructions" in request for request in server.requests["tts"])
    assert all(turn["emotion"] is None and turn["semantic_emotion"] for row in project.rows() for turn in turns(row))


def test_only_the_named_key_is_sent_and_none_is_stored(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-this-server")
    monkeypatch.setenv("WRITER_KEY", "sk-very-secret")
    project.llm["api_key_env"] = "WRITER_KEY"
    project.build(train=1)
    assert server.keys_seen == {"Bearer sk-very-secret", "Bearer no-key"}
    assert "sk-very" not in repr(project.rows())
    assert not any(b"sk-very" in path.read_bytes() for path in project.out.rglob("*") if path.is_file())


def test_cost_follows_the_prices(project, server):
    project.llm["price"], project.tts["price"], project.qc["asr"]["price"] = {"input": 2, "output": 10}, 15, 100
    summary = project.build()
    spoken = [turn for row in project.rows() for turn in turns(row)]
    speech = sum(15 * len(turn["text"]) + 100 * turn["duration"] for turn in spoken)
    assert summary["tokens"] == {"input": 400, "output": 200}
    assert summary["cost"] == pytest.approx((400 * 2 + 200 * 10 + speech) / 1e6)
    assert project.build()["cost"] == 0


def file_hash(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
