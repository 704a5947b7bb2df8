"""`tonewright calibrate`, on clips whose errors are known."""

import json

import numpy as np
import pytest
from ruamel.yaml import YAML
from support.checking import check, manifest, scripted
from support.project import run
from support.standin import RATE, WORDS, tone

from tonewright import api

TEN = " ".join(WORDS[:10])


def calibrate(project, rows):
    return api.calibrate(manifest(project.folder, rows), project.save())


def misheard(count):
    """Ten words, with every other one wrong up to `count`."""
    return {"text": TEN, "says": " ".join("x" if n % 2 and n < 2 * count else w for n, w in enumerate(WORDS[:10]))}


def test_errors_are_pooled_by_language_and_the_suggestion_passes_nine_in_ten(draft, tmp_path):
    rows = [misheard(count) for count in [0] * 7 + [1, 1, 5]] + [{"text": "今天真的很累", "says": "今天真的很累"}]
    report = calibrate(draft, rows)
    english = report["words"]["en"]
    assert [english[key] for key in ("model", "clips", "passed", "errors", "words")] == ["whisper-1", 10, 7, 7, 100]
    assert english["error_rate_ci"][0] < english["error_rate"] == 0.07 < english["error_rate_ci"][1]
    assert report["suggested"]["max_error_rate"] == {"en": 0.1, "zh": 0.05}
    assert (report["passed"], report["reasons"], report["with_suggested"]["passed"]) == (8, {"error_rate": 3}, 10)
    assert (report["emotion"], report["witness"], report["agreement"]) == (None, None, None)

    command = run("calibrate", tmp_path / "clips.jsonl", "--spec", draft.save())
    assert command.returncode == 0
    assert "7.0% of true 'en' speech wrong" in command.stdout
    (pasted,) = (part for part in command.stdout.split("\n\n") if part.startswith("qc:"))
    draft.qc |= YAML(typ="safe").load(pasted)["qc"]
    assert sum(result["passed"] for result in check(draft, *rows)) == 10


def test_a_hopeless_recogniser_is_not_answered_with_a_hopeless_limit(draft):
    report = calibrate(draft, [{"text": TEN, "says": "something else entirely, and for long enough"}] * 3)
    assert (report["suggested"]["max_error_rate"], report["suggested"]["max_word_run"]) == ({"en": 0.2}, 2)
    assert report["with_suggested"]["passed"] == 0


HEARD = [("sad", "sad 0.95")] * 3 + [("sad", "sad 0.55"), ("happy", "happy 0.9"), ("happy", "angry 0.65")]
HEARD += [("Happiness", "sad 0.5"), ("happy", "nothing 0.9"), ("calm", "neutral 0.99")]


def test_the_confusion_matrix_counts_abstentions_and_sets_unknown_labels_aside(draft, server, monkeypatch):
    draft.qc["emotion"] = scripted(monkeypatch)
    report = calibrate(draft, [{"emotion": label, "says": heard} for label, heard in HEARD])
    found = report["emotion"]
    assert found["confusion"] == {
        "happy": {"neutral": 0, "happy": 1, "sad": 1, "angry": 1, "unknown": 1},
        "sad": {"neutral": 0, "happy": 0, "sad": 4, "angry": 0, "unknown": 0},
        "calm": {"neutral": 1, "happy": 0, "sad": 0, "angry": 0, "unknown": 0},
    }
    assert (found["recall"], found["mean_recall"]) == ({"happy": 0.25, "sad": 1, "calm": None}, 0.625)
    assert found["confidence"][0] == {"limit": 0, "precision": round(5 / 7, 4), "kept": 1}
    assert report["suggested"]["min_emotion_confidence"] == 0.7
    assert report["with_suggested"]["reasons"] == {"wrong_emotion": 3, "weak_emotion": 1}
    assert "does not know calm" in " ".join(report["notes"])
    assert "fails most true clips of happy" in " ".join(report["notes"])
    assert json.loads(json.dumps(report)) == report
    assert server.calls()["asr"] == 0


def test_the_witness_is_measured_beside_the_gate_and_fails_nothing(draft, monkeypatch):
    draft.qc |= {"emotion": scripted(monkeypatch), "witness": scripted(monkeypatch, always="happy")}
    report = calibrate(draft, [{"emotion": label, "says": heard} for label, heard in HEARD[:5]])
    assert (report["emotion"]["mean_recall"], report["witness"]["recall"]) == (1, {"happy": 1, "sad": 0})
    assert (report["agreement"], report["passed"]) == (0.2, 5)


def test_a_clip_that_fails_a_limit_is_still_measured_and_one_without_sound_is_listed(draft):
    paused = np.concatenate([tone(TEN), np.zeros(int(2.5 * RATE), np.int16)])
    rows = [{"text": TEN, "samples": paused}, {"text": TEN, "samples": paused * 0}, {"audio": "gone.wav"}]
    report = calibrate(draft, rows)
    assert (report["words"]["en"]["errors"], report["reasons"]) == (0, {"long_silence": 1})
    assert (report["suggested"]["max_silence"], report["with_suggested"]["passed"]) == (2.5, 1)
    assert [(c["audio"], c["reason"]) for c in report["skipped"]] == [("1.wav", "silent"), ("gone.wav", "missing_file")]


@pytest.mark.parametrize(
    ("row", "message"),
    [({"emotion": "sad"}, "nothing to compare with"), ({"audio": "gone.wav", "text": TEN}, "gone.wav does not exist")],
)
def test_a_manifest_that_measures_nothing_is_refused(draft, row, message):
    with pytest.raises(api.BadInput, match=message):
        calibrate(draft, [row])
