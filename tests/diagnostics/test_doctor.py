"""`tonewright doctor`, with one back end after another broken."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from support.checking import manifest, scripted
from support.cosyvoice_rig import running_rig
from support.project import closed_port_url, run
from support.standin import Raw, hear, tone

from tonewright import api

rig = pytest.fixture(running_rig)


@pytest.fixture(autouse=True)
def _keep_clips_here(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def failures(project):
    result = api.doctor(project.save())
    found = {(check["role"], check["name"]): check["detail"] for check in result["checks"] if not check["ok"]}
    assert result["ok"] == (not found)
    return found


def test_every_back_end_gets_one_request(draft, server, monkeypatch):
    draft.hold_everything_out()
    draft.spec["llms"]["spare"] = draft.llm
    draft.qc |= {"emotion": scripted(monkeypatch, "sad"), "witness": scripted(monkeypatch, "happy")}
    draft.qc["judge"] = draft.llm | {"model": "gpt-5"}
    result = api.doctor(draft.save())
    roles = ["llm", "llm", "llm", "judge", "tts", "tts", "asr", "emotion", "witness"]
    assert [(check["role"], check["ok"]) for check in result["checks"]] == [(role, True) for role in roles]
    assert result["checks"][4]["transcript"] == server.requests["tts"][0]["input"]
    assert server.calls() == {"llm": 4, "tts": 2, "asr": 2}


def test_a_spare_tts_without_its_voice_bank_hides_no_other_finding(draft):
    draft.spec["tts"]["spare"] = {"kind": "cosyvoice", "base_url": closed_port_url()[:-3], "voices": "absent.csv"}
    draft.spec["splits"]["train"]["tts"] = "speaker"
    ((failed, detail),) = failures(draft).items()
    assert (failed, "absent.csv" in detail) == (("tts", "spare"), True)


def test_each_language_is_tried(draft, server):
    draft.spec["languages"] = ["en", "zh"]
    draft.tts["voices"] = [{"name": f"{code}{n}", "language": code} for code in ("en", "zh") for n in range(2)]
    server.on_speech = lambda request: tone(request["input"], seconds=3)
    checks = api.doctor(draft.save())["checks"][1:]
    assert [(c["role"], c["language"], c["ok"]) for c in checks] == [
        (role, code, True) for role in ("tts", "asr") for code in ("en", "zh")
    ]
    assert [request["voice"][:2] for request in server.requests["tts"]] == ["en", "zh"]


def test_default_generators_that_an_import_never_uses_are_left_alone(draft, tmp_path):
    source = {"path": str(manifest(tmp_path, [{"text": "Good morning."}])), "add_replies": False}
    draft.spec = {"splits": {"test": {"source": source}}, "qc": draft.qc}
    assert [(check["role"], check["ok"]) for check in api.doctor(draft.save())["checks"]] == [("asr", True)]


def test_one_failure_hides_no_other(draft, monkeypatch):
    draft.hold_everything_out()
    draft.spec["llms"]["writer"]["api_key_env"] = "UNSET_KEY"
    draft.spec["tts"]["other"]["base_url"] = closed_port_url()
    draft.qc["emotion"] = scripted(monkeypatch, "crash")
    found = failures(draft)
    assert list(found) == [("llm", "writer"), ("tts", "other"), ("emotion", "scripted")]
    for remedy, detail in zip(["UNSET_KEY", "Start the server", "out of memory"], found.values(), strict=True):
        assert remedy in detail


@pytest.mark.parametrize(
    ("speech", "complaint"),
    [
        (lambda text: "blue elephants were dancing on top of the roof", "error_rate"),
        (lambda text: f"say it happily {text}", "reading its instruction aloud"),
        (lambda text: tone(text, seconds=0.5), "true sample rate"),
        (lambda text: np.zeros(8000, np.int16), "silent"),
    ],
)
def test_bad_speech_is_laid_at_its_engines_door_and_kept(draft, server, speech, complaint):
    draft.hold_everything_out()
    server.on_speech = lambda request: speech(request["input"]) if request["model"] == "cosyvoice3" else None
    ((culprit, detail),) = failures(draft).items()
    assert culprit == ("tts", "other")
    assert complaint in detail
    assert "elephants" in hear(Path(detail.split("The clip is ")[1]).read_bytes()) or complaint != "error_rate"


def test_one_slip_passes_but_a_recogniser_that_hears_nobody_is_suspect(draft, server):
    server.on_transcription = lambda words: words.replace("train", "rain")
    assert failures(draft) == {}
    server.on_transcription = lambda _: "Thanks for watching."
    assert list(failures(draft)) == [("tts", "speaker"), ("asr", "openai")]


def test_the_recogniser_is_tried_even_without_speech(draft, server):
    server.on_speech = lambda _: Raw(404)
    server.on_transcription = lambda _: Raw(401)
    assert list(failures(draft)) == [("tts", "speaker"), ("asr", "openai")]


def test_a_lost_worker_among_several_is_a_warning(rig, draft):
    rig.start(2)
    rig.use_in(draft)
    (engine,) = draft.spec["tts"].values()
    engine["base_url"] = [*np.atleast_1d(engine["base_url"]).tolist(), lost := closed_port_url().removesuffix("/v1")]
    (check,) = (check for check in api.doctor(draft.save())["checks"] if check["role"] == "tts")
    assert check["ok"]
    assert lost in check["warnings"][0]


def test_the_command_exits_1_and_never_shows_a_key(draft, server, monkeypatch):
    monkeypatch.setenv("WRITER_KEY", "sk-secret")
    draft.llm["api_key_env"] = "WRITER_KEY"
    assert json.loads(run("doctor", draft.save(), "--json", check=True).stdout)["ok"]
    server.on_chat = lambda *_: Raw(401, b'{"error": "sk-secret is wrong"}')
    result = run("doctor", draft.save())
    assert result.returncode == 1
    assert "FAILED  llm 'writer'" in result.stdout
    assert "2 of 3 checks passed" in result.stdout
    assert "sk-secret" not in result.stdout + result.stderr
