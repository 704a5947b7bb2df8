"""FunASR in a spec, which needs neither the extra nor any weights."""

import sys
import types

import pytest
from support.checking import check

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan


def test_without_the_extra_a_plan_works_and_a_run_gives_the_command(draft, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "funasr", None)
    draft.qc["asr"] = {"kind": "funasr", "model": "FunAudioLLM/SenseVoiceSmall"}
    draft.qc["emotion"] = {"kind": "emotion2vec", "model": "emotion2vec/emotion2vec_plus_large"}
    assert "train" in api.plan(draft.save())["splits"]
    for run in (draft.build, lambda: check(draft, {"text": "Good morning."})):
        with pytest.raises(api.BadInput, match=r"pip install 'tonewright\[funasr\]'"):
            run()
    assert server.calls()["llm"] == 0


def asr(draft, **settings):
    draft.qc["asr"] = {"kind": "funasr", **settings}
    return make_plan(load_spec(draft.save())).backends.checks.words.backend


@pytest.mark.parametrize(
    ("settings", "source"),
    [
        ({}, ("huggingface", "FunAudioLLM/SenseVoiceSmall", "3847d57")),
        ({"model": "SenseVoiceSmall", "hub": "modelscope"}, ("modelscope", "iic/SenseVoiceSmall", "master")),
        ({"model": "iic/SenseVoiceSmall", "revision": "v1"}, ("modelscope", "iic/SenseVoiceSmall", "v1")),
        ({"model": "paraformer-zh"}, ("huggingface", "funasr/paraformer-zh", "main")),
        ({"model": "maker/tuned", "hub": "modelscope"}, ("modelscope", "maker/tuned", "master")),
    ],
)
def test_a_name_leads_to_one_hub_and_revision(draft, settings, source):
    found = asr(draft, **settings).source
    assert (found.hub, found.name, found.revision[:7]) == source


def test_modelscope_is_asked_once_for_the_revision(draft, tmp_path, monkeypatch, capsys):
    asked = []

    def snapshot_download(model_id, revision=None, allow_patterns=None):
        print("Downloading Model")
        asked.append((model_id, revision))
        return str(tmp_path)

    client = types.SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "modelscope.hub.snapshot_download", client)
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))
    source = asr(draft, model="iic/SenseVoiceSmall", revision="v1").source
    assert source.fetch("*.yaml") == source.fetch("*.yaml") == tmp_path
    assert (asked, capsys.readouterr().out) == ([("iic/SenseVoiceSmall", "v1")], "")


def test_a_folder_is_known_by_its_weights_and_not_by_its_device(draft, tmp_path):
    (folder := tmp_path / "models/mine").mkdir(parents=True)
    (folder / "config.yaml").touch()
    (folder / "model.pt").write_text("one")
    first = asr(draft, model="models/mine").fingerprint
    assert asr(draft, model="models/mine", device="cuda:1").fingerprint == first
    (folder / "model.pt").write_text("two")
    assert asr(draft, model="models/mine").fingerprint != first


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"model": "paraformer_zh"}, "did you mean 'paraformer-zh'"), ({"device": "gpu"}, "device: must be auto, cpu")],
)
def test_a_bad_setting_is_named(draft, settings, message):
    with pytest.raises(api.BadInput, match=message):
        asr(draft, **settings)
