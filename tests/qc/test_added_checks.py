"""A user's own checks, added by entry point: the example in the docs, and one on scripts."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support.checking import manifest
from support.project import NO_CALLS
from support.standin import tone

from tonewright import api

DOCS = Path(__file__).parents[2] / "docs/quality.md"
NO_COFFEE = """
from tonewright.qc.checks.base import ScriptCheck

class NoCoffee(ScriptCheck):
    class Measurement(BaseModel):
        mentions: int

    def measure(self, sample):
        return self.Measurement(mentions=sample.script.query.text.count("espresso"))

    def verdict(self, measurement, sample):
        return Verdict([Fault("coffee", "it mentions espresso")] * measurement.mentions)
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    example = re.search(r"```python\n(.*?class Peak.*?)```", DOCS.read_text(), re.S)[1].rsplit("```python\n")[-1]
    (info := tmp_path / "site/my_checks-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: my_checks\nVersion: 1")
    (info / "entry_points.txt").write_text("[tonewright.check]\npeak = my_checks:Peak\nno_coffee = my_checks:NoCoffee")
    (info.parent / "my_checks.py").write_text(example + NO_COFFEE)
    monkeypatch.syspath_prepend(info.parent)
    yield
    sys.modules.pop("my_checks", None)


def faint(words):
    samples = tone(words)
    return (samples // 8 & ~1 | samples & 1).astype(np.int16)


def test_a_clip_check_gates_is_recorded_and_is_judged_again_without_a_model(project, server):
    server.on_speech = lambda request: faint(request["input"]) if len(server.requests["tts"]) == 1 else None
    project.qc |= {"checks": [{"kind": "peak"}], "takes": 1}
    summary = project.build(train=1)
    assert (summary["rejected"], summary["made"]["check"]) == ({"too_quiet": 1}, 6)
    found = "SELECT DISTINCT generator, outcome FROM steps WHERE stage = 'check' ORDER BY 2"
    assert api.sql(project.out, found) == [{"generator": "peak", "outcome": o} for o in ("passed", "too_quiet")]
    assert "Check “peak”" in (project.out / "report.html").read_text()

    server.calls()
    shutil.rmtree(project.out / ".work")
    project.qc["checks"][0]["min_peak"] = 0.2
    assert not any(project.build()["made"].values())
    assert server.calls() == NO_CALLS


def test_a_script_check_replaces_a_script_before_any_speech(project, server):
    server.on_chat = lambda _, reply: (
        reply | {"query": "My espresso machine broke."} if len(server.requests["llm"]) == 1 else None
    )
    project.qc["checks"] = ["no_coffee"]
    assert project.build(train=1)["rejected"] == {"coffee": 1}
    assert server.calls() == {"llm": 2, "tts": 5, "asr": 5}


def test_doctor_check_and_calibrate_run_it_too(draft, tmp_path):
    draft.qc["checks"] = ["peak", "no_coffee"]
    tried = {check["name"]: check["ok"] for check in api.doctor(draft.save())["checks"] if check["role"] == "check"}
    assert tried == {"peak": True, "no_coffee": True}

    clips = manifest(tmp_path, [{"text": "Good morning."}, {"text": "Good night.", "samples": faint("Good night.")}])
    results = api.check(clips, draft.save())
    assert [result["reasons"] for result in results] == [[], ["too_quiet"]]
    assert results[0]["measurements"]["peak"]["peak"] == pytest.approx(8000 / 32768, abs=0.001)
    figures = api.calibrate(clips, draft.save())
    assert (figures["checks"]["peak"]["passed"], figures["reasons"]) == (1, {"too_quiet": 1})


def test_an_unknown_check_is_refused_with_the_known_ones(draft):
    draft.qc["checks"] = ["peek"]
    with pytest.raises(api.BadInput, match=r"qc\.checks\[0\]\.kind: unknown kind 'peek'; did you mean 'peak'"):
        api.plan(draft.save())
