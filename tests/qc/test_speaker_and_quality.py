"""The speaker and quality checks in builds, `audit`, `calibrate` and `doctor`, and their real models."""

import csv
from importlib.util import find_spec

import numpy as np
import pytest
from support.checking import manifest
from support.project import NO_CALLS, shared_data, turns
from support.standin import Raw, tone

from tonewright import api
from tonewright.audio.clip import Clip, decode
from tonewright.backends.base import Identity
from tonewright.config import registry
from tonewright.diagnostics.scores import equal_error_rate
from tonewright.errors import BackendDown
from tonewright.qc.base import QualityModel, QualityScores
from tonewright.qc.quality.dnsmos import DNSMOS
from tonewright.qc.speaker.embeddings import pack, similarity
from tonewright.qc.speaker.resemblyzer import Resemblyzer
from tonewright.schemas.settings import BackendSettings

PITCHES = {"f0": 200, "f1": 300, "f2": 400, "m0": 500, "m1": 600, "m2": 700}


class LevelScorer(QualityModel):
    """The stand-in's usual speech scores 4, and the same at half the level 2."""

    Settings, identity = BackendSettings, Identity("level")

    def score(self, clip):
        return QualityScores(overall=round(float(clip.samples.max()) * 32768 / 2000, 1))


@pytest.fixture(autouse=True)
def pitches(monkeypatch, server):
    monkeypatch.setitem(registry._BUILT_IN["speaker"], "pitch", "support.pitched:PitchEncoder")
    monkeypatch.setitem(registry._BUILT_IN["quality"], "level", f"{__name__}:LevelScorer")
    chosen = dict(PITCHES)
    server.on_speech = lambda request: tone(request["input"], hertz=chosen[request["voice"]])
    return chosen


def halved(samples):
    return (samples // 2 & ~1 | samples & 1).astype(np.int16)


def test_scores_are_added_to_published_rows_and_shown_by_emotion(project, server):
    project.build(train=2)
    before = project.rows()
    assert {(turn["speaker_similarity"], turn["quality"]) for row in before for turn in turns(row)} == {(None, None)}
    server.calls()
    project.qc["speaker"] = "pitch"
    project.build()
    voices = {turn["voice"] for row in before for turn in turns(row)}
    assert server.calls() == NO_CALLS | {"tts": len(voices)}  # one reference line each
    project.qc["quality"] = "level"
    assert not project.build().get("outdated")
    assert [(row["id"], row["query_audio"]) for row in project.rows()] == [(r["id"], r["query_audio"]) for r in before]
    assert {(t["speaker_similarity"], t["quality"]) for row in project.rows() for t in turns(row)} == {(1, 4)}
    scores = api.audit(project.out)["scores"]
    assert {(entry["score"], entry["median"]) for entry in scores} == {("speaker_similarity", 1), ("quality", 4)}
    assert {entry["emotion"] for entry in scores} == {turn["emotion"] for row in before for turn in turns(row)}

    project.qc["min_quality"] = 3
    summary = project.build()
    assert (summary.get("outdated"), any(summary["made"].values()), server.calls()) == (None, False, NO_CALLS)
    project.qc["min_quality"] = 4.5
    assert api.plan(project.save(), project.out)["outdated"]["rows"] == 2


@pytest.mark.parametrize("has_limits", [False, True])
def test_a_stranger_or_a_poor_take_is_retaken_only_under_a_limit(project, server, has_limits):
    usual, faults = server.on_speech, [lambda r: tone(r["input"], hertz=900), lambda r: halved(usual(r))]
    server.on_speech = lambda r: faults.pop(0)(r) if faults and "train leaves" not in r["input"] else usual(r)
    project.qc |= {"speaker": "pitch", "quality": "level"}
    project.qc |= {"min_speaker_similarity": 0.5, "min_quality": 3} if has_limits else {}
    project.build(train=1)
    (row,) = project.rows()
    takes = [step["outcome"] for step in row["provenance"] if (step["stage"], step["target"]) == ("tts", "query")]
    assert takes == (["wrong_speaker", "low_quality", "passed"] if has_limits else ["passed"])
    assert row["query"]["speaker_similarity"] == has_limits


def test_a_voice_that_cannot_speak_its_reference_stops_the_build(project, server):
    usual = server.on_speech
    server.on_speech = lambda request: Raw(200, b"") if "train leaves" in request["input"] else usual(request)
    project.qc["speaker"] = "pitch"
    with pytest.raises(BackendDown, match="could not speak a reference line"):
        project.build(train=1)


def test_the_audit_finds_one_person_under_two_names(project, pitches):
    project.qc["speaker"] = "pitch"
    project.spec["splits"] = {"train": {"size": 1}, "test": {"size": 1, "held_out": "voice"}}
    project.build()
    assert api.audit(project.out)["ok"]
    one, other = sorted(project.rows(), key=lambda row: row["split"])
    one, other = one["responses"][0]["voice"], other["responses"][0]["voice"]

    pitches[one], project.out = pitches[other], project.folder / "twins"
    project.build()
    audit = api.audit(project.out)
    (leak,) = [entry for entry in audit["overlap"] if entry["held_out"]]
    assert (audit["ok"], leak["kind"], leak["shared"]) == (False, "voice", [f"{one} and {other} (1.00)"])


def test_calibrate_suggests_limits_that_starve_no_emotion_and_doctor_tries_both(draft):
    draft.qc |= {"speaker": "pitch", "quality": "level"}
    rows = []
    for speaker, hertz in (("ann", 200), ("bo", 500)):
        rows += [{"speaker": speaker, "emotion": "neutral", "samples": tone(str(n), 1.5, hertz)} for n in range(6)]
    rows.append({"speaker": "Bo", "emotion": "sad", "samples": halved(tone("", 1.5, 500))})
    found = api.calibrate(manifest(draft.folder, rows), draft.save())
    assert (found["suggested"]["min_speaker_similarity"], found["suggested"]["min_quality"]) == (1, 2)
    assert [found["speaker"][key] for key in ("speakers", "clips", "others_passed")] == [2, 11, 0]
    assert found["quality"]["by_emotion"]["sad"]["median"] == 2
    assert found["with_suggested"]["passed"] == 13

    tried = {check["name"]: check["ok"] for check in api.doctor(draft.save())["checks"] if check["role"] == "check"}
    assert tried == {"speaker": True, "quality": True}


def test_the_equal_error_rate_of_known_cases():
    assert equal_error_rate([3, 4], [1, 2]) == 0
    assert equal_error_rate([1, 2, 3, 4], [1, 2, 3, 4]) == 0.5
    assert equal_error_rate([2, 5, 6, 7], [0, 1, 1, 3]) == 0.25


@pytest.mark.parametrize(("limit", "remedy"), [("min_quality", "dnsmos"), ("min_speaker_similarity", "resemblyzer")])
def test_a_limit_that_nothing_measures_is_refused(draft, limit, remedy):
    draft.qc[limit] = 1
    with pytest.raises(api.BadInput, match=rf"qc\.{limit}: nothing measures this.*{remedy}"):
        api.plan(draft.save())


def test_missing_or_other_weights_are_named_with_their_install(monkeypatch):
    for name, value in (("sha256", "0"), ("file", "gone.onnx")):
        monkeypatch.setattr(DNSMOS, name, value)
        with pytest.raises(api.BadInput, match="pip install"):
            DNSMOS("quality", BackendSettings(kind="dnsmos")).check_ready()


def read_speech():
    folder = shared_data("librispeech")
    with (folder / "clips.csv").open() as file:
        return [(row["speaker"], decode((folder / row["audio"]).read_bytes())) for row in csv.DictReader(file)]


@pytest.mark.models
def test_dnsmos_prefers_clean_speech_to_noisy():
    model, clip = DNSMOS("quality", BackendSettings(kind="dnsmos")), read_speech()[0][1]
    clean = clip.samples[: 10 * clip.rate]
    noise = np.random.default_rng(0).normal(0, clean.std(), len(clean)).astype(np.float32)
    good, bad = (model.score(Clip(samples, clip.rate)) for samples in (clean, clean + noise))
    assert 1 < bad.overall < good.overall - 0.7 < 4
    assert bad.background < good.background - 1


@pytest.mark.models
@pytest.mark.skipif(not find_spec("resemblyzer"), reason="needs `pip install --no-deps resemblyzer`")
def test_resemblyzer_finds_each_reader_s_other_clips():
    model = Resemblyzer("speaker", BackendSettings(kind="resemblyzer"))
    clips = [(speaker, pack(model.embed(clip))) for speaker, clip in read_speech()]
    for speaker, embedding in clips:
        assert max((similarity(embedding, other), name) for name, other in clips if other != embedding)[1] == speaker
