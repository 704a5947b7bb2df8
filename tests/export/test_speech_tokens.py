"""Speech tokens are CosyVoice's own, and reach the trainers that speak."""

import json
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from support.crafted import Crafted
from support.project import run
from support.speech_tokenizer import save_tokenizer, sweep

from tonewright import api
from tonewright.audio.clip import decode
from tonewright.export.speech_tokens import SpeechTokenizer

# What CosyVoice's tools/extract_speech_token.py gave for `sweep(rate)` with the model of `save_tokenizer`.
UPSTREAM = {
    16000: [15, 16, 0, 40, 59, 63, 49, 47, 28, 9, 60, 37, 57, 58, 22, 55, 8, 36, 35, 63, 20, 50, 3, 3, 57],
    22050: [15, 60, 19, 8, 49, 47, 9, 60, 51, 58, 55, 55, 1, 1, 1, 20, 20, 57, 18, 53, 18, 20, 50, 11, 36],
    24000: [15, 0, 19, 8, 1, 28, 53, 37, 58, 1, 55, 1, 27, 20, 20, 17, 12, 63, 3, 24, 56, 57, 45, 14, 31],
    44100: [15, 19, 28, 9, 41, 55, 1, 55, 17, 59, 20, 18, 22, 35, 4, 52, 13, 23, 43, 23, 22, 36, 6, 55, 45],
    8000: [39, 15, 56, 46, 32, 2, 13, 19, 42, 29, 42, 23, 37, 42, 47, 47, 28, 9, 9, 60, 60, 37, 43, 19, 51],
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    made = Crafted(tmp_path_factory.mktemp("dataset"))
    user, reply = made.user, made.reply
    made.add("plain", responses=[reply("Oh no.", emotion="sad")])
    made.add("think", responses=[reply("Oh no.", 1)], think="They sound low.")
    made.add("long-think", responses=[reply("Oh no.", 1)], think="They sound low. " * 9)
    history = [user("One."), reply("Two.", 0.6), user("Three <USER>:"), reply("Four.", 0.7)]
    made.add("turns", history=history, query=user("Five."), responses=[reply("Six.", 0.8)], think="Hm.")
    made.add("sequence", responses=[reply("Oh."), reply("Dear.", 1)])
    made.add("silent", responses=[reply(seconds=0)])
    made.add("long", responses=[reply(seconds=30.1)])
    made.add("hurried", responses=[reply("So many words, and hardly any time to say them all in.", 0.3)])
    return made.save()


def tokens_of(tokenizer, path):
    with closing(SpeechTokenizer(tokenizer)) as model:
        return model.tokens(decode(Path(path).read_bytes()).encode())


def by_key(path):
    return {record["key"]: record for record in map(json.loads, path.read_text().splitlines())}


@pytest.mark.parametrize("rate", UPSTREAM)
def test_tokens_are_those_that_cosyvoice_extracts(tokenizer, rate):
    with closing(SpeechTokenizer(tokenizer)) as model:
        assert model.tokens(sweep(rate).encode()) == UPSTREAM[rate]


def test_osum_serves_the_speech_think_and_history_tasks(made, tokenizer, tmp_path):
    summary = api.export(made, "osum", tmp_path, speech_tokenizer=tokenizer)
    assert summary["left_out"].keys() == {"no_reply_audio", "long_reply", "few_tokens"}
    assert summary["altered"].keys() == {"long_think", "think_with_history", "marks"} and not summary["warnings"]
    found = by_key(tmp_path / "train/data.list")
    tasks = {key: record["task"].removeprefix("<S2TCHAT> <TEXT2TOKEN>") for key, record in found.items()}
    assert tasks == {"plain": "", "think": " <THINK>", "long-think": "", "sequence": ""}
    assert found["think"]["extra"]["think_str"] == "They sound low."
    assert (found["sequence"]["txt"], len(found["sequence"]["extra"]["speech_token"])) == ("Oh. Dear.", 37)
    for record in found.values():
        assert record["extra"]["speech_token"] == tokens_of(tokenizer, record["extra"]["a_wav_path"])
    with tarfile.open((tmp_path / "train/history/shards_list.txt").read_text().strip()) as tar:
        members = {one.name.removeprefix("turns."): tar.extractfile(one).read() for one in tar}
    assert [members[name] for name in ("txt_1", "txt_2", "txt")] == [b"Two.", b"Four.", b"Six."]
    assert len({members[name] for name in ("wav_1", "wav_2", "wav")}) == 3
    assert [len(json.loads(members["extra"])[f"speech_token{end}"]) for end in ("_1", "_2", "")] == [15, 17, 20]


def test_an_earlier_reply_without_tokens_is_counted(tokenizer, tmp_path):
    made = Crafted(tmp_path / "dataset")
    made.add("turns", history=[made.user("One."), made.reply("Two.", 0)], responses=[made.reply("Four.")])
    for name in ("osum", "slam_omni"):
        summary = api.export(made.save(), name, tmp_path / name, speech_tokenizer=tokenizer)
        assert summary["altered"].keys() == {"earlier_exchange"}


def test_slam_omni_has_a_record_for_each_exchange(made, tmp_path):
    tokenizer = save_tokenizer(tmp_path / "v1.onnx", frames_per_token=2)
    summary = api.export(made, "slam_omni", tmp_path / "out", speech_tokenizer=tokenizer)
    assert summary["left_out"].keys() == {"no_reply_audio", "long_reply"} and not summary["warnings"]
    found = by_key(tmp_path / "out/train.jsonl")
    assert [(found[f"turns-{n}"]["source_text"], found[f"turns-{n}"]["target_text"]) for n in (1, 2, 3)] == [
        ("One.", "Two."),
        ("USER: One. ASSISTANT: Two. <USER>: Three ‹USER›:", "Four."),
        ("USER: One. ASSISTANT: Two. USER: Three ‹USER›: ASSISTANT: Four. <USER>: Five.", "Six."),
    ]
    for record in found.values():
        assert record["target_token"] == tokens_of(tokenizer, record["target_wav"])
        assert "response" in Path(record["target_wav"]).name


def test_an_interrupted_export_extracts_only_the_rest(made, tmp_path, monkeypatch):
    tokenizer, extract, calls = save_tokenizer(tmp_path / "new.onnx", codes=32), SpeechTokenizer._extract, []

    def interrupted(self, clip):
        calls.append(clip)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return extract(self, clip)

    monkeypatch.setattr(SpeechTokenizer, "_extract", interrupted)
    with pytest.raises(KeyboardInterrupt):
        api.export(made, "swift", tmp_path / "out", speech_tokenizer=tokenizer)
    counts = api.export(made, "swift", tmp_path / "out", speech_tokenizer=tokenizer)["speech_tokens"]
    assert counts["extracted"] == 5 and len(calls) == 9  # of eight distinct clips
    save_tokenizer(tokenizer, codes=16)
    assert api.export(made, "swift", tmp_path / "other", speech_tokenizer=tokenizer)["speech_tokens"]["extracted"] == 8


def test_the_command_shows_progress_and_warns_of_another_vocabulary(made, tmp_path, monkeypatch):
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))
    tokenizer = save_tokenizer(tmp_path / "v2.onnx", first_code=5000)
    options = ("--speech-tokenizer", tokenizer, "--split", "train", "--where", "think IS NOT NULL", "--json")
    done = run("export", made, "--format", "osum", "--out", tmp_path / "out", *options)
    assert "3/3" in done.stderr and "below 4096" in json.loads(done.stdout)["warnings"][0]


def test_a_missing_or_wrong_tokenizer_is_refused(made, tokenizer, tmp_path):
    cases = [
        ("slam_omni", None, "Give --speech-tokenizer"),
        ("grader", tokenizer, "no place for speech tokens"),
        ("osum", tmp_path / "absent.onnx", "Cannot read"),
        ("osum", made / "manifest.json", "not a whole ONNX model"),
        ("osum", save_tokenizer(tmp_path / "other.onnx", bands=80), "128-band"),
    ]
    for name, path, message in cases:
        with pytest.raises(api.BadInput, match=message):
            api.export(made, name, tmp_path / "out", speech_tokenizer=path)
    assert not (tmp_path / "out").exists()
