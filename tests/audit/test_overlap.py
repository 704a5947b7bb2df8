"""Leaks planted in real shards are found, and a clean dataset passes."""

import json
import shutil
from contextlib import nullcontext

import pyarrow.parquet as pq
import pytest
from support.project import Project, rewrite_shard, run
from support.standin import StandIn, completion

from tonewright import api


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    server = StandIn()
    project = Project(tmp_path_factory.mktemp("clean"), server.url)
    project.hold_everything_out()
    project.build(train=8)
    server.close()
    return project


@pytest.fixture
def dataset(clean, tmp_path):
    return shutil.copytree(clean.out, tmp_path / "copy", ignore=shutil.ignore_patterns(".work"))


def shard(dataset, split):
    return next(dataset.glob(f"data/{split}-*"))


def step(row, stage):
    return next(step for step in row["provenance"] if step["stage"] == stage)


def leaks(audit):
    return {entry["kind"] for entry in audit["overlap"] if entry["held_out"]}


def test_a_clean_dataset_passes_and_its_shared_checker_is_stated(dataset):
    result = run("audit", dataset, "--json")
    audit = json.loads(result.stdout)
    assert (result.returncode, audit["ok"]) == (0, True)
    assert [(e["kind"], e["shared"], e["held_out"]) for e in audit["overlap"]] == [("checker", ["whisper"], False)]
    assert {probe["verdict"] for probe in audit["shortcuts"].values()} == {"too few"}
    assert audit["balance"]["train"]["emotion"] == {"angry": 2, "happy": 2, "neutral": 2, "sad": 2}
    assert {"split": "test", "by": "llm", "value": "other", "accepted": 4, "rejected": 0, "yield": 1} in audit["yield"]
    assert {(row["mean_words"], row["distinct_lines"]) for row in audit["diversity"]} == {(11, 1)}


LEAKS = {
    "llm by family": ("llm", lambda row, _: step(row, "llm").update(family="DeepSeek")),
    "llm by model": ("llm", lambda row, _: step(row, "llm").update(model="deepseek-ai/DeepSeek-V3-AWQ")),
    "llm as served": ("llm", lambda row, _: step(row, "llm").update(served_model="deepseek-reasoner")),
    "llm distilled": ("llm", lambda row, _: step(row, "llm").update(model="Qwen3-32B-DeepSeek-R1-Distill")),
    "tts of one maker": ("tts", lambda row, _: step(row, "tts").update(model="Qwen3-Omni", family="qwen")),
    "voice respelt": ("voice", lambda row, train: step(row, "tts").update(voice="_0".join(train["query"]["voice"]))),
    "voice blended": ("voice", lambda row, train: step(row, "tts").update(voice=f"x(2)+{train['query']['voice']}(1)")),
    "tts": ("tts", lambda row, _: step(row, "tts").update(model="Qwen3-TTS-0.6B")),
    "voice of a turn": ("voice", lambda row, train: row["responses"][2].update(voice=train["query"]["voice"].upper())),
    "voice of a step": ("voice", lambda row, train: step(row, "tts").update(voice=train["query"]["voice"])),
    "speaker": (
        "voice",
        lambda row, train: step(row, "tts").update(params=json.dumps({"speaker": train["query"]["voice"]})),
    ),
    "prompt version": ("prompt", lambda row, _: step(row, "llm").update(prompt="graded@7")),
    "prompt renamed": (
        "prompt",
        lambda row, train: step(row, "llm").update(prompt_sha256=step(train, "llm")["prompt_sha256"]),
    ),
    "topic": ("topic", lambda row, train: row.update(topic=train["topic"].title())),
    "exact text": ("text", lambda row, train: row["query"].update(text=train["query"]["text"])),
    "near text": (
        "text",
        lambda row, train: row["query"].update(text="Oh, " + train["query"]["text"].replace("my", "our")),
    ),
    "group": ("text", lambda row, train: row.update(group=train["group"])),
    "audio": ("audio", lambda row, train: row["responses"][0].update(sha256=train["responses"][3]["sha256"])),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_planted_leak_is_found_with_its_row(clean, dataset, leak):
    kind, plant = LEAKS[leak]
    train, *_, culprit = clean.rows()
    rewrite_shard(shard(dataset, "test"), lambda rows: plant(rows[-1], train))
    audit = api.audit(dataset)
    (entry,) = (entry for entry in audit["overlap"] if entry["held_out"])
    assert (audit["ok"], entry["kind"], entry["splits"]) == (False, kind, ["train", "test"])
    assert culprit["id"] in entry["samples"]


def test_a_judge_that_wrote_another_split_is_stated(dataset):
    rewrite_shard(
        shard(dataset, "test"),
        lambda rows: rows[0]["provenance"].append(
            step(rows[0], "llm")
            | {"stage": "judge", "family": "deepseek", "model": "deepseek-flash", "served_model": None}
        ),
    )
    (entry,) = api.audit(dataset)["overlap"]
    assert (entry["kind"], entry["shared"]) == ("checker", ["deepseek", "whisper"])


def test_a_held_out_llm_that_judged_the_training_split_is_a_leak(dataset):
    judged = {"stage": "judge", "family": "qwen", "model": "Qwen3-8B", "served_model": None}
    rewrite_shard(shard(dataset, "train"), lambda rows: rows[0]["provenance"].append(step(rows[0], "llm") | judged))
    assert [(e["kind"], e["shared"]) for e in api.audit(dataset)["overlap"] if e["held_out"]] == [("llm", ["qwen"])]


def test_an_unlisted_copy_of_a_training_shard_is_a_leak_of_everything(dataset):
    shutil.copy(shard(dataset, "train"), dataset / "data/test-extra.parquet")
    result = run("audit", dataset)
    assert result.returncode == 1
    assert "LEAK    train and test: LLM families: deepseek" in result.stdout
    assert leaks(api.audit(dataset)) == {"llm", "tts", "voice", "prompt", "topic", "text", "audio"}


def test_a_shard_without_provenance_does_not_pass(dataset):
    path = shard(dataset, "test")
    pq.write_table(pq.read_table(path).drop_columns("provenance"), path)
    with pytest.raises(api.CheckFailed, match="lacks the column `provenance`"):
        api.audit(dataset)


def test_no_audio_byte_is_read(dataset):
    expected = api.audit(dataset)
    for path in dataset.glob("data/*"):
        data, group = bytearray(path.read_bytes()), pq.read_metadata(path).row_group(0)
        for column in map(group.column, range(group.num_columns)):
            if "_audio" in column.path_in_schema:
                start = column.dictionary_page_offset or column.data_page_offset
                data[start : start + column.total_compressed_size] = b"\xff" * column.total_compressed_size
        path.write_bytes(data)
    assert api.audit(dataset) == expected
    assert {problem["kind"] for problem in api.verify(dataset)["problems"]} == {"changed", "unreadable"}


def test_overlap_that_was_not_held_out_is_stated_and_passes(project):
    project.build(train=8, test=8)
    audit = api.audit(project.out)
    assert audit["ok"]
    assert {entry["kind"] for entry in audit["overlap"]} >= {"llm", "tts", "voice", "prompt"}


def test_against_holds_a_test_split_to_another_datasets_training_split(dataset, project):
    assert api.audit(dataset, against=dataset)["ok"]
    project.llm["model"], project.tts["voices"], project.spec["topics"] = "qwen2.5-7b", ["x", "y"], ["stamps"]
    project.spec["seed"] = 99
    project.build()
    audit = api.audit(dataset, against=project.out)
    assert [(e["kind"], e["splits"]) for e in audit["overlap"] if e["held_out"]] == [("llm", ["test", "other:train"])]


@pytest.mark.parametrize(("served", "leaks"), [("acme-7b", True), ("default", False), ("Qwen3-32B-2026", False)])
def test_a_stated_family_holds_unless_the_other_splits_model_answers(project, server, served, leaks):
    project.hold_everything_out()
    project.llm.update(model="acme-7b", family="acme")
    project.spec["llms"]["other"]["family"] = "our-tuning"
    server.on_chat = lambda request, reply: completion(reply, model=served if "Qwen" in request["model"] else "default")
    with pytest.raises(api.StoppedShort, match="of the family 'acme'") if leaks else nullcontext():
        assert project.build(train=1, test=1)["version"] == 1


def test_two_endpoints_that_answer_as_one_third_model_stop_the_publishing(project, server):
    project.hold_everything_out()
    server.on_chat = lambda request, reply: completion(reply, model="gpt-4.1")
    with pytest.raises(api.CheckFailed, match="train and test share LLM families: 'gpt'"):
        project.build(train=1, test=1)
    assert not (project.out / "manifest.json").exists()


def swap_clips(rows):
    rows[1]["response_audio"][2] = rows[0]["query_audio"]


DAMAGE = {
    "missing": ({"missing"}, lambda path: path.unlink()),
    "cut": ({"cut"}, lambda path: path.write_bytes(path.read_bytes()[:5000])),
    "emptied": ({"cut"}, lambda path: path.write_bytes(b"")),
    "edited": ({"changed"}, lambda path: rewrite_shard(path, lambda rows: rows[0].update(topic="x"))),
    "row dropped": ({"changed", "count"}, lambda path: rewrite_shard(path, list.pop)),
    "clip swapped": ({"changed", "clip"}, lambda path: rewrite_shard(path, swap_clips)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_verify_names_the_damaged_shard(clean, dataset, damage):
    kinds, harm = DAMAGE[damage]
    assert api.verify(dataset) == {"ok": True, "problems": [], "shards": 2, "rows": 12, "clips": 60}
    path = shard(dataset, "train")
    harm(path)
    problems = api.verify(dataset)["problems"]
    assert {(problem["kind"], problem["path"]) for problem in problems} == {
        (kind, f"data/{path.name}") for kind in kinds
    }
    assert [problem["id"] for problem in problems if "id" in problem] == (
        [clean.rows()[1]["id"]] if "clip" in kinds else []
    )


def test_verify_finds_extra_shards_and_edited_prompts(dataset):
    shutil.copy(shard(dataset, "train"), dataset / "data/more.parquet")
    (dataset / "prompts/graded@3.jinja").write_text("Something else")
    result = run("verify", dataset)
    assert result.returncode == 1
    assert "extra: data/more.parquet" in result.stdout
    assert "changed: prompts/graded@3.jinja" in result.stdout
    first = api.sql(dataset, "SELECT min(id) AS id FROM dialogues WHERE split = 'train'")[0]["id"]
    assert "was changed" in api.trace(dataset, first)["provenance"][0]["prompt_fault"]


def test_trace_tells_a_moved_rows_whole_history(project, server, tmp_path):
    server.on_speech = lambda request: "quite other words than those" if len(server.requests["tts"]) <= 4 else None
    project.build(train=1)
    (row,), (reject,) = project.rows(), project.rows("rejects")
    moved = project.out.rename(tmp_path / "moved")
    shutil.rmtree(moved / ".work")

    trace = api.trace(moved, row["id"])
    assert [s["messages"] for s in trace["provenance"] if s["stage"] == "llm"] == [
        r["messages"] for r in server.requests["llm"]
    ]
    assert [r["id"] for r in trace["slot_rejects"]] == [reject["id"]]
    assert api.trace(moved, reject["id"])["reason"] == reject["reason"]
    assert json.loads(run("trace", moved, row["id"], "--json").stdout) == trace
    shown = run("trace", moved, row["id"]).stdout
    for fact in (
        "tts query take 3: too_fast (an earlier wording)",
        "1.2 s for 11 words",
        "graded@3",
        "deepseek-flash",
        row["query"]["voice"],
        f"seed {server.requests['llm'][0]['seed']}",
    ):
        assert fact in shown
    with pytest.raises(api.BadInput, match=f"The nearest is {row['id']}"):
        api.trace(moved, "train-000000' OR '1'='1")


def test_verify_reports_a_prompt_that_only_the_rows_name(project):
    project.build(train=1)
    (project.out / "manifest.json").write_text(json.dumps(project.manifest() | {"prompts": {}}))
    assert [problem["path"] for problem in api.verify(project.out)["problems"]] == ["prompts/graded@3.jinja"]
