"""What every export format promises. A new format passes these before it is registered."""

import json
import re
from pathlib import Path

import pytest
import soundfile
from support.crafted import Crafted

from tonewright import api
from tonewright.export.run import FORMATS

ODD_ID = "../../../../a.b"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = Crafted(tmp_path_factory.mktemp("dataset"))
    for id, split, topic in [("one", "train", "pets"), (ODD_ID, "train", "work"), ("three", "test", "pets")]:
        replies = [
            made.reply(f"{id}: {grade}", 0.5 + grade / 10, grade=grade, rationale="So.") for grade in (1, 2, 3, 4)
        ]
        made.add(id, split, responses=replies, topic=topic)
    made.add("unanswered", responses=[], query=made.user(seconds=0))
    made.save()
    return made


@pytest.fixture(scope="module", params=FORMATS)
def export(request, made, tokenizer, tmp_path_factory):
    def export(**options):
        out = tmp_path_factory.mktemp(request.param) / "out"
        tokens = {"speech_tokenizer": tokenizer} if FORMATS[request.param].takes_tokens else {}
        return out, api.export(made.folder, request.param, out, **tokens, **options)

    return export


@pytest.fixture(scope="module")
def whole(export):
    return export()


def records(out, summary):
    for file in summary["records"]:
        yield from ((file, json.loads(line)) for line in (out / file).read_text().splitlines())


def dialogue(record):
    return record.get("extra", record.get("custom", record)).get("dialogue_id") or record["id"]


def clips(out, file, record):
    names = re.findall(r'"([^"]+\.(?:flac|wav))"', json.dumps(record))
    return [out / Path(file).parent / name if "file_name" in record else out / name for name in names]


def test_every_dialogue_is_in_its_own_split_or_accounted_for(whole):
    out, summary = whole
    found = {(dialogue(record), re.search("train|test", file)[0]) for file, record in records(*whole)}
    assert found == {("one", "train"), (ODD_ID, "train"), ("three", "test")}
    assert summary["splits"] == {"train": 2, "test": 1}
    assert sum(reason["dialogues"] for reason in summary["left_out"].values()) == 1
    assert "unanswered\tleft_out" in (out / "omissions.log").read_text()
    assert len(list(records(*whole))) == sum(summary["records"].values())
    assert json.loads((out / "export.json").read_text()).items() >= summary.items()


def test_the_records_name_exactly_the_clips_in_the_folder(whole):
    out, _ = whole
    named = {clip for file, record in records(*whole) for clip in clips(out, file, record)}
    assert named == {path for path in out.rglob("*") if path.suffix in (".flac", ".wav")}
    assert [path.name for path in out.parent.iterdir()] == ["out"]


def test_the_best_reply_s_clip_is_there_and_only_replies_are_named_response(whole):
    out, _ = whole
    ours = [clip for file, record in records(*whole) if dialogue(record) == "one" for clip in clips(out, file, record)]
    lengths = {("response" in clip.name, round(soundfile.info(clip).duration, 2)) for clip in ours}
    assert (True, 0.9) in lengths
    assert all(is_named == (seconds > 0.5) for is_named, seconds in lengths)


def test_the_best_reply_s_speech_tokens_are_there_unless_there_is_no_place(whole):
    lists = [found for _, record in records(*whole) for found in re.findall(r"\[[\d, ]+\]", json.dumps(record))]
    assert any(len(json.loads(found)) == 22 for found in lists) == FORMATS[whole[1]["format"]].takes_tokens


def test_split_and_where_choose_the_rows(export):
    chosen = export(split="train", where="topic = 'pets'")
    assert {dialogue(record) for _, record in records(*chosen)} == {"one"}
    assert chosen[1]["splits"] == {"train": 1} and not chosen[1]["left_out"]


def test_a_second_export_has_the_same_records(export, whole):
    def texts(out, summary):
        return {file: (out / file).read_text().replace(str(out), "") for file in summary["records"]}

    assert texts(*export()) == texts(*whole)
