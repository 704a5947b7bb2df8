"""Recognisers and emotion models that abstain, invent words, or spell a line differently."""

import json

import numpy as np
import pytest
from support import tiny_funasr
from support.checking import FOUR, check, manifest, needs_funasr, scripted
from support.project import turns
from support.standin import RATE, Raw, tone

from tonewright import api
from tonewright.qc.text.screen import screen_script
from tonewright.schemas.dialogue import Script, Turn


def scores(project, *pairs, language):
    results = check(project, *({"text": text, "says": heard, "language": language} for text, heard in pairs))
    return [result["error_rate"] for result in results]


def test_a_clip_heard_as_another_emotion_is_rejected(project, monkeypatch):
    project.qc |= {"emotion": scripted(monkeypatch, always="sad"), "takes": 1, "rewordings": 0, "attempts": 1}
    report = api.calibrate(manifest(project.folder, [{"emotion": name} for name in FOUR * 3]), project.save())
    assert report["emotion"]["recall"] == {"neutral": 0, "happy": 0, "sad": 1, "angry": 0}

    with pytest.raises(api.StoppedShort) as stopped:
        project.build(train=12)
    assert all(f"3 short of '{name}'" in str(stopped.value) for name in ("neutral", "happy", "angry"))
    assert not list(project.out.glob("data/*.parquet"))
    rejects = map(json.loads, (project.out / ".work/rejects.jsonl").read_text().splitlines())
    heard = {
        (turn["emotion"], turn["heard_emotion"]) for row in rejects for turn in turns(row) if "heard_emotion" in turn
    }
    assert {("neutral", "sad"), ("happy", "sad"), ("angry", "sad")} <= heard


@pytest.mark.torch
@needs_funasr
@pytest.mark.parametrize("tags", ["<|en|><|EMO_UNKNOWN|><|Speech|><|woitn|>", ""])
def test_an_abstaining_classifier_verifies_no_emotion(draft, tmp_path, tags):
    model = {"kind": "funasr", "model": str(tiny_funasr.sensevoice(tmp_path / "model", f"{tags}i am fine"))}
    draft.qc |= {"asr": model, "emotion": model}
    (result,) = check(draft, {"text": "I am fine.", "emotion": "neutral"})
    assert (result["transcript"], result["error_rate"]) == ("i am fine", 0)
    assert (result["heard_emotion"], result["emotion_verified"], result["passed"]) == (None, False, False)


def test_sensevoice_tags_from_a_server_are_not_words(draft):
    (result,) = check(draft, {"text": "I am fine.", "says": "<|en|><|EMO_UNKNOWN|><|Speech|><|woitn|>i am fine"})
    assert (result["transcript"], result["error_rate"]) == ("i am fine", 0)


@pytest.mark.torch
@needs_funasr
def test_unused_emotion2vec_labels_are_ignored(draft, tmp_path):
    labels = [
        "生气/angry",
        "unuse_0",
        "unuse_1",
        "开心/happy",
        "中立/neutral",
        "unuse_2",
        "难过/sad",
        "unuse_3",
        "<unk>",
    ]
    model = tiny_funasr.emotion2vec(tmp_path / "model", labels, {"难过/sad": 3, "unuse_1": 9})
    draft.qc["emotion"] = {"kind": "emotion2vec", "model": str(model)}
    results = check(draft, {"emotion": "sad"}, {"emotion": "happy"}, {"emotion": "fearful"})
    assert [(r["heard_emotion"], r["emotion_verified"]) for r in results] == [
        ("sad", True),
        ("sad", False),
        ("sad", None),
    ]


def test_silence_is_rejected_before_a_recogniser_invents_words(draft, server):
    server.on_transcription = lambda _: "Thank you."
    (result,) = check(draft, {"text": "Thank you.", "samples": np.zeros(2 * RATE, np.int16)})
    assert (result["reasons"], result["error_rate"], server.calls()["asr"]) == (["silent"], None, 0)


def test_traditional_characters_match_simplified_ones(project, server):
    written, heard = "别难过，我们慢慢来", "別難過我們慢慢來"
    project.spec["languages"] = ["zh"]
    server.on_chat = lambda _, reply: reply | {"query": written}
    server.on_speech = lambda request: tone(request["input"], seconds=0.25 * len(request["input"]))
    server.on_transcription = lambda words: words.replace(written, heard)
    project.build(train=1)
    (row,) = project.rows()
    assert (row["query"]["text"], row["query"]["transcript"], row["query"]["error_rate"]) == (written, heard, 0)


def test_digits_match_number_words(draft):
    chinese = [("我等了35分钟", f"我等了{number}分钟") for number in ("三十五", "四十五")]
    english = [("I waited 35 minutes", f"i waited {number} minutes") for number in ("thirty five", "forty five")]
    assert scores(draft, *chinese, language="zh") == [0, 1 / 8]
    assert scores(draft, *english, language="en") == [0, 1 / 5]  # of the five words that are said


def test_mandarin_is_scored_by_character_and_a_wordless_line_fails(draft, server):
    assert scores(draft, ("今天真的很累", "今天真的很饿"), language="zh") == [1 / 6]
    server.on_transcription = lambda _: Raw(200, b'{"text": ""}')
    for result in check(draft, {"text": "[sigh]"}, {"text": "[sigh]", "language": "zh"}):
        assert (result["passed"], result["reasons"], result["error_rate"]) == (False, ["no_words"], None)
    assert screen_script(Script(query=Turn(role="user", text="[sigh]"), responses=[]), "en") is not None
