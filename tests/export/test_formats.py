"""Every kind of row in every format, read as its trainer reads it."""

import hashlib
import io
import json
import os
import re
import tarfile
from itertools import groupby
from pathlib import Path

import pytest
import soundfile
from support.crafted import Crafted
from support.project import shared_data

from tonewright import api
from tonewright.export.formats.osum import shards as osum_shards
from tonewright.export.run import FORMATS
from tonewright.schemas.dialogue import Question

TOOLS = [{"name": "weather", "description": "Today's weather", "parameters": {"type": "object"}}]
CALLS = [{"name": "weather", "arguments": {"city": city}} for city in ("Oslo", "北京")]
MARKS = "Say <audio> or <<image>>, </think>, < think end > and <|im_end|>.\u2028Also 1 < 2."


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = Crafted(tmp_path_factory.mktemp("dataset"))
    user, reply = made.user, made.reply

    def graded(top=None):
        replies = {grade: reply(f"Grade {grade}.", grade=grade, emotion="neutral") for grade in (2, 4, 1, 3)}
        return list((replies | (top or {})).values())

    made.add("graded", responses=graded())
    made.add("graded-history", history=[user("Hello."), reply("Hi.")], responses=graded())
    made.add("delivery", responses=graded({2: reply("Grade 4.", grade=2, emotion="angry")}), variant="delivery")
    made.add("disputed", responses=graded({4: reply("Grade 4.", grade=4, grade_verified=False)}))
    query = user("我的钥匙丢了。", emotion="angry", age="old", gender="male", event="cough")
    made.add(
        "cued", query=query, responses=[reply("别着急。", emotion="comforting")], think="老人在咳嗽。", language="zh"
    )
    made.add("contrast", questions=[Question(question="How fast?", choices=["slow", "fast"], answer=1)])
    made.add("trajectory", history=[user("One."), reply("Two."), user("Three."), reply("Four.")])
    results = [made.turn("tool", json.dumps({"sky": sky}), seconds=0) for sky in ("clear", "<video>")]
    steps = [reply("Let me look.", tool_calls=json.dumps(CALLS)), *results, reply("Both are fine.")]
    made.add("call", responses=steps, tools=json.dumps(TOOLS))
    made.add("imported", history=[reply("Well?", seconds=0), user("Wait.", seconds=0)], responses=[reply(seconds=0)])
    made.add("low", history=[user("One."), reply("Who cares?", grade=1)])
    made.add("unanswered", responses=[])
    made.add("marks", query=user(MARKS), responses=[reply(MARKS)], think=MARKS)
    made.add("blocked", responses=[reply("You are such a helper.")])
    made.add("blip", query=user(seconds=0.1))
    made.add("held", "test", responses=graded())
    made.add("hard", "test_hard", responses=graded())
    made.save()
    return made


@pytest.fixture(scope="module")
def exports(made, tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    tokenizers = {name: tokenizer if kind.needs_tokens else None for name, kind in FORMATS.items()}
    return folder, {
        name: api.export(made.folder, name, folder / name, speech_tokenizer=tokenizers[name]) for name in FORMATS
    }


def records(exports, name):
    return [json.loads(line) for line in (exports[0] / name).read_text().splitlines()]


def by_id(exports, name):
    return {record["id"]: record for record in records(exports, name)}


def omissions(exports, name, kind):
    lines = (line.split("\t") for line in (exports[0] / name / "omissions.log").read_text().splitlines())
    return {(id, reason) for id, found, reason in lines if found == kind}


def said(record):
    return [(message["role"], message["content"]) for message in record["messages"]]


@pytest.mark.parametrize("name", FORMATS)
def test_every_dialogue_is_exported_in_its_own_split_or_accounted_for(made, exports, name):
    summary, split_of, seen = exports[1][name], {row.id: row.split for row in made.rows}, set()
    for file, count in summary["records"].items():
        found = records(exports, f"{name}/{file}")
        ids = {one.get("extra", one.get("custom", one)).get("dialogue_id") or one["id"] for one in found}
        assert len(found) == count
        assert {split_of[id] for id in ids} == {re.search("train|test_hard|test", file)[0]}
        seen |= set() if "understanding" in file else ids
    left_out = {id for id, _ in omissions(exports, name, "left_out")}
    assert seen == split_of.keys() - left_out
    assert sum(summary["splits"].values()) == len(seen)
    assert sum(reason["dialogues"] for reason in summary["left_out"].values()) == len(left_out)


@pytest.mark.parametrize("name", ["swift", "llamafactory"])
def test_chat_formats_teach_the_top_reply_to_the_audio_alone(made, exports, name):
    found = by_id(exports, f"{name}/train.jsonl")
    assert said(found["graded"]) == said(found["delivery"]) == [("user", "<audio>"), ("assistant", "Grade 4.")]
    assert omissions(exports, name, "left_out") == {
        ("disputed", "no_top_reply"),
        ("unanswered", "no_reply"),
        ("low", "low_graded_history"),
    }
    assert said(found["cued"])[1] == ("assistant", "<think>\n老人在咳嗽。\n</think>\n\n别着急。")
    assert found["cued"]["reply_emotion"] == "comforting"
    assert said(found["imported"])[0] == ("user", "Wait.\n<audio>")
    (row,) = (row for row in made.rows if row.id == "trajectory")
    heard = [hashlib.sha256((exports[0] / name / path).read_bytes()).hexdigest() for path in found[row.id]["audios"]]
    assert heard == [turn.sha256 for _, turn in row.turns() if turn.role == "user"]
    spoken = [(exports[0] / name / path).read_bytes() for path in found[row.id]["reply_audios"]]
    assert spoken == [made.clips.get(turn.sha256) for _, turn in row.turns() if turn.role == "assistant"]
    (question,) = records(exports, f"{name}/questions/train.jsonl")
    assert said(question) == [("user", "<audio>How fast?\nA. slow\nB. fast"), ("assistant", "B. fast")]


@pytest.mark.parametrize("name", ["swift", "llamafactory"])
def test_words_never_act_as_marks(exports, name):
    found = by_id(exports, f"{name}/train.jsonl")
    for record in found.values():
        marks = re.findall("<(?:audio|image|video)>", json.dumps(record["messages"]))
        assert marks == ["<audio>"] * len(record["audios"])
    text = said(found["marks"])[1][1]
    assert re.findall("<[^<>]*>", text) == ["<think>", "</think>"] and text.endswith("1 < 2.")
    assert ("marks", "marks") in omissions(exports, name, "altered")


def test_swift_function_calls(exports):
    record = by_id(exports, "swift/train.jsonl")["call"]
    roles = ["user", "assistant", "tool_call", "tool_call", "tool_response", "tool_response", "assistant"]
    assert [role for role, _ in said(record)] == roles
    assert [json.loads(content) for _, content in said(record)[2:4]] == CALLS
    assert json.loads(record["tools"]) == [{"type": "function", "function": TOOLS[0]}]
    assert Path(record["audios"][0]).is_absolute()


@pytest.mark.parametrize("name", ["llamafactory", "preference"])
def test_llamafactory_turns_alternate_as_its_dataset_info_says(exports, name, tmp_path):
    import datasets

    info = json.loads((exports[0] / name / "dataset_info.json").read_text())
    assert {"train", "test", "test_hard"} <= info.keys()
    for entry in info.values():
        tags, file = entry["tags"], str(exports[0] / name / entry["file_name"])
        sides = ((tags["user_tag"], tags["observation_tag"]), (tags["assistant_tag"], tags["function_tag"]))
        for record in datasets.Dataset.from_json(file, cache_dir=tmp_path):
            assert set(entry["columns"].values()) <= record.keys()
            assert len(record["messages"]) % 2 == entry["ranking"]
            assert all(message["role"] in sides[at % 2] for at, message in enumerate(record["messages"]))
            assert all((exports[0] / name / path).is_file() for path in record["audios"])


def test_llamafactory_function_calls(exports):
    record = by_id(exports, "llamafactory/train.jsonl")["call"]
    lead_in, calls = re.fullmatch("(.*)<tool_call>(.*)</tool_call>", said(record)[1][1]).groups()
    assert (lead_in, json.loads(calls), json.loads(record["tools"])) == ("Let me look.", CALLS, TOOLS)


def test_pairs_choose_only_good_replies_and_keep_delivery_apart(exports):
    def grades(file, id):
        found = records(exports, f"preference/{file}")
        return {(pair["chosen_grade"], pair["rejected_grade"]) for pair in found if pair["id"] == id}

    assert grades("train.jsonl", "graded") == {(4, 3), (4, 2), (4, 1), (3, 2), (3, 1)}
    assert grades("train.jsonl", "disputed") == {(3, 2), (3, 1)}
    # Grade 2 has grade 4's words, so as text it would teach that the best words lose to grade 3's.
    assert grades("train.jsonl", "delivery") == {(4, 3), (4, 1), (3, 1)}
    assert grades("delivery/train.jsonl", "delivery") == {(4, 2), (3, 2)}
    same = records(exports, "preference/delivery/train.jsonl")[0]
    assert Path(same["chosen_audio"]).read_bytes() != Path(same["rejected_audio"]).read_bytes()
    shapes = (records(exports, f"preference/{folder}train.jsonl") for folder in ("", "swift/", "llamafactory/"))
    for trl, swift, factory in zip(*shapes, strict=True):
        assert trl["chosen"] == swift["messages"][-1:] == [factory["chosen"]]
        assert trl["chosen"][0]["content"] == f"Grade {trl['chosen_grade']}."
        assert swift["rejected_response"] == factory["rejected"]["content"] == f"Grade {trl['rejected_grade']}."


def test_only_the_pairs_for_trl_hold_the_user_s_words(exports):
    trl, swift = (by_id(exports, f"preference/{folder}train.jsonl")["graded-history"] for folder in ("", "swift/"))
    assert said({"messages": trl["prompt"]}) == [("user", "Hello."), ("assistant", "Hi."), ("user", "I lost my keys.")]
    assert said(swift)[:3] == [("user", "<audio>"), ("assistant", "Hi."), ("user", "<audio>")]


def test_osum_records_are_shaped_like_its_own(exports):
    theirs = json.loads((shared_data("osum-echat") / "data.list").read_text().splitlines()[0])
    (ours,) = (record for record in records(exports, "osum/train/data.list") if record["key"] == "cued")
    assert {"key", "txt", "wav", "extra"} <= theirs.keys() & ours.keys()
    assert {"age", "gender", "think_str", "question"} <= theirs["extra"].keys() & ours["extra"].keys()
    assert (ours["task"], ours["txt"]) == ("<S2TCHAT> <THINKER>", "<安慰鼓励>别着急。")
    assert [ours["extra"][label] for label in ("age", "q_emotion", "caption")] == ["<OLD>", "<ANGER>", "<COUGH>"]


def test_osum_leaves_out_what_its_loader_would_drop_or_misread(exports):
    assert dict(omissions(exports, "osum", "left_out")) == {
        "graded-history": "history",
        "imported": "history",
        "low": "history",
        "disputed": "no_top_reply",
        "call": "tool_calls",
        "unanswered": "no_reply",
        "blocked": "blocked_word",
        "blip": "length",
    }
    found = {record["key"]: record for record in records(exports, "osum/train/data.list")}
    assert found["graded"]["txt"] == "<中立>Grade 4."
    assert (found["trajectory"]["extra"]["question"], found["trajectory"]["txt"]) == ("One.", "Two.")
    assert ">" not in found["marks"]["txt"] + found["marks"]["extra"]["think_str"]
    labelled = {record["task"]: record for record in records(exports, "osum/train/understanding/data.list")}
    assert labelled["<TRANSCRIBE> <CAPTION>"]["txt"] == "我的钥匙丢了。<COUGH>"
    assert not any("question" in record["extra"] for record in labelled.values())


def test_osum_shards_hold_what_the_list_holds(made, tmp_path, monkeypatch):
    monkeypatch.setattr(osum_shards, "RECORDS_PER_SHARD", 4)
    api.export(made.folder, "osum", tmp_path / "osum")
    packed, shards = [], (tmp_path / "osum/train/shards_list.txt").read_text().splitlines()
    for path in shards:
        assert Path(f"{path}.finished").exists()
        with tarfile.open(path) as tar:
            for key, members in groupby(tar, lambda member: member.name.rpartition(".")[0]):
                packed.append((key, {one.name.rpartition(".")[2]: tar.extractfile(one).read() for one in members}))
    assert [Path(path).name for path in shards] == ["shards_000000000.tar", "shards_000000001.tar"]
    for (key, members), record in zip(packed, records([tmp_path], "osum/train/data.list"), strict=True):
        assert list(members) == ["txt", "wav", "task", "lang", "speaker", "emotion", "gender", "duration", "extra"]
        assert (key, members["txt"].decode(), members["wav"]) == (
            record["key"],
            record["txt"],
            Path(record["wav"]).read_bytes(),
        )
        assert json.loads(members["extra"]) | {"duration": float(members["duration"])} == record["extra"]
        header = soundfile.info(io.BytesIO(members["wav"]))
        assert (header.samplerate, header.subtype, header.duration) == (16_000, "PCM_16", 0.5)


def test_datasets_loads_an_audiofolder_with_its_splits_apart(made, exports, tmp_path):
    import datasets

    # Streamed, and as paths, since the loader needs torch for an Audio column.
    loaded = datasets.load_dataset(str(exports[0] / "audiofolder"), cache_dir=tmp_path, streaming=True)
    assert list(loaded) == ["train", "test", "test_hard"]
    for split, rows in loaded.cast_column("audio", datasets.Value("string")).items():
        clips = {
            (row["dialogue_id"], row["turn"]): hashlib.sha256(Path(row["audio"]).read_bytes()).hexdigest()
            for row in rows
        }
        turns = ((row.id, *pair) for row in made.rows if row.split == split for pair in row.turns())
        assert clips == {(id, target): turn.sha256 for id, target, turn in turns if turn.sha256}
        assert {row["grade"] for row in rows if row["is_target"]} <= {0, 4}


@pytest.mark.torch
def test_lhotse_validates_and_loads_the_cuts(made, exports):
    lhotse = __import__("lhotse") if os.environ.get("CI") else pytest.importorskip("lhotse")
    cuts = lhotse.CutSet.from_file(exports[0] / "lhotse/cuts_train.jsonl").to_eager()
    lhotse.validate(cuts, read_data=True)
    assert len(cuts) == sum(bool(turn.sha256) for row in made.rows if row.split == "train" for _, turn in row.turns())
    cut = cuts["cued-query"]
    (said,) = cut.supervisions
    assert cut.load_audio().shape == (1, 12_000)
    assert (cut.dialogue_id, said.text, said.gender, said.emotion) == ("cued", "我的钥匙丢了。", "male", "angry")
    assert [
        one.supervisions[0].text for one in cuts if one.dialogue_id == "graded" and one.supervisions[0].is_target
    ] == ["Grade 4."]
