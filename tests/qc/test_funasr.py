"""SenseVoice, Paraformer and emotion2vec through the real `funasr` package, on tiny random weights."""

import json
import logging
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from support import tiny_funasr
from support.checking import check, manifest, needs_funasr
from support.hub import Hub
from support.project import turns
from support.tiny_funasr import NINE

from tonewright import api
from tonewright.audio.clip import Clip
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan

pytestmark = [pytest.mark.torch, needs_funasr]

SAID = "i miss her so much"
NOISE = Clip(np.random.default_rng(0).normal(0, 0.1, 44100).astype(np.float32), 44100)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("funasr")
    tiny_funasr.sensevoice(folder / "sensevoice", f"<|en|><|SAD|><|Cough|><|woitn|>{SAID}")
    tiny_funasr.sensevoice(folder / "random")
    tiny_funasr.paraformer(folder / "paraformer", "好")
    tiny_funasr.emotion2vec(folder / "emotion2vec-random", NINE, None)
    tiny_funasr.emotion2vec(folder / "emotion2vec", NINE, {"难过/sad": np.log(8)})
    tiny_funasr.emotion2vec(folder / "other", NINE, {"其他/other": 3, "难过/sad": 2})
    return folder


def use(project, models, asr="sensevoice", emotion="emotion2vec", **settings):
    kind = "funasr" if emotion in ("sensevoice", "paraformer") else "emotion2vec"
    project.qc["asr"] = {"kind": "funasr", "model": str(models / asr), **settings}
    project.qc["emotion"] = {"kind": kind, "model": str(models / emotion), **settings}
    checks = make_plan(load_spec(project.save())).backends.checks
    return SimpleNamespace(asr=checks.words.backend, listener=checks.emotion.backend)


def test_a_build_is_gated_by_them_and_credits_them(project, server, models):
    server.on_transcription = lambda _: pytest.fail("the stand-in was asked")
    project.spec["labels"] = {"emotion": ["sad"]}
    tiny_funasr.emotion2vec(models / "emotion2vec-sad", ["sad", "<unk>"], {"sad": 1})  # replies have other emotions
    use(project, models, emotion="emotion2vec-sad")
    project.qc |= {"allowed_errors": 99, "max_word_run": 99}  # it hears the same words in every clip
    project.build(train=1)
    (row,) = project.rows()
    assert {(turn["transcript"], turn["heard_emotion"]) for turn in turns(row)} == {(SAID, "sad")}
    steps = {step["stage"]: step for step in row["provenance"]}
    assert (steps["asr"]["family"], steps["emotion"]["family"]) == ("sensevoice", "emotion2vec")
    assert json.loads(steps["asr"]["params"])["tags"] == {"language": "en", "emotion": "sad", "event": "cough"}
    assert steps["asr"]["revision"] != steps["emotion"]["revision"]


def test_a_model_from_the_hub_is_fetched_at_its_revision_and_prints_nothing(draft, models, tmp_path):
    files = {path.name: path.read_bytes() for path in (models / "sensevoice").iterdir()}
    draft.qc |= {
        "asr": {"kind": "funasr", "revision": Hub.COMMIT},
        "emotion": {"kind": "funasr", "revision": Hub.COMMIT},
    }
    clips = manifest(tmp_path, [{"text": "I miss her so much!", "emotion": "sad"}])
    with closing(Hub(files | {"model.onnx": b"unwanted"})) as hub:
        places = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hub"), "TONEWRIGHT_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-m", "tonewright", "check", clips, "--spec", draft.save(), "--json"]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | places)
    assert result.returncode == 0, result.stderr
    (clip,) = json.loads(result.stdout)
    assert (clip["transcript"], clip["error_rate"], clip["emotion_verified"]) == (SAID, 0, True)
    assert sorted(hub.downloads) == [f"/FunAudioLLM/SenseVoiceSmall/resolve/{Hub.COMMIT}/{n}" for n in sorted(files)]
    assert "trust_remote_code" not in result.stderr


def test_emotion2vec_is_read_by_label_and_other_is_no_emotion(draft, models):
    heard = use(draft, models).listener.listen(NOISE)
    assert (heard.emotion, heard.confidence, len(heard.scores)) == ("sad", 0.5, 7)
    use(draft, models, emotion="other")
    (result,) = check(draft, {"emotion": "sad"})
    assert (result["heard_emotion"], result["reasons"]) == (None, ["wrong_emotion"])


def test_paraformer_transcribes_chinese(draft, models):
    heard = use(draft, models, asr="paraformer").asr.transcribe(NOISE, "zh")
    assert (set(heard.transcript), heard.tags) == ({"好"}, None)
    assert len(heard.transcript) > 1


def test_one_model_serves_both_roles_and_leaves_logging_alone(draft, models, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    stack = use(draft, models, emotion="sensevoice")
    assert stack.listener.listen(NOISE).emotion == "sad"
    assert stack.asr.model is stack.listener.model
    assert logging.root.handlers == []


def watch(model, monkeypatch, before=lambda: None):
    """The number of clips in each call of the library from now on."""
    sizes, generate = [], model._auto.generate

    def counted(batch, **options):
        sizes.append(len(batch))
        before()
        return generate(batch, **options)

    monkeypatch.setattr(model._auto, "generate", counted)
    return sizes


@pytest.mark.parametrize(("name", "at_once"), [("random", 8), ("paraformer", 1), ("emotion2vec-random", 1)])
def test_clips_are_heard_in_batches_and_no_result_depends_on_its_batch(draft, models, monkeypatch, name, at_once):
    is_listener = name.startswith("emotion2vec")
    stack = use(draft, models, **{"emotion" if is_listener else "asr": name}, batch_size=8)
    backend = stack.listener if is_listener else stack.asr
    hear = backend.listen if is_listener else lambda clip: backend.transcribe(clip, "en")
    rng = np.random.default_rng(1)
    lengths = rng.permutation([0.1, 0.7, 1, 1.3, 2, 3, 5, 8, 13])
    clips = [Clip(rng.normal(0, 0.1, int(16_000 * seconds)).astype(np.float32), 16_000) for seconds in lengths]
    alone = list(map(hear, clips))
    assert len(set(map(str, alone))) > 4
    backend.model._recent.clear()

    def until_the_others_wait():
        while len(sizes) == 1 and len(backend.model._batcher._waiting) < len(clips) - sizes[0]:
            time.sleep(0.001)

    sizes = watch(backend.model, monkeypatch, until_the_others_wait)
    with ThreadPoolExecutor(len(clips)) as threads:
        first = threads.submit(hear, clips[0])
        while not sizes:
            time.sleep(0.001)
        assert [*threads.map(hear, clips[1:]), first.result()] == [*alone[1:], alone[0]]
    assert (sizes, backend.model._auto.kwargs["batch_size"]) == ([1, 8], at_once)


def test_sensevoice_runs_once_on_a_clip_for_its_words_and_its_emotion(draft, models, monkeypatch):
    held = use(draft, models, emotion="sensevoice").asr.model  # so that the command below shares it
    held._recent.clear()
    sizes = watch(held, monkeypatch)
    (result,) = check(draft, {"text": SAID, "emotion": "sad"})
    assert (result["transcript"], result["heard_emotion"], sizes) == (SAID, "sad", [1])


def test_features_are_normalised_as_the_model_asks_and_never_dithered(draft, models):
    asr = use(draft, models, asr="random").asr
    faint = Clip(NOISE.samples / 3000, NOISE.rate)  # as weak as the dither would be
    assert len({asr.model._recent.clear() or asr.transcribe(faint, "en").transcript for _ in range(4)}) == 1
    assert asr.model._auto.kwargs["frontend"].cmvn is not None


@pytest.mark.parametrize(("seconds", "pieces"), [(0.01, 1), (45, 2)])
def test_a_clip_of_any_length_is_heard(draft, models, seconds, pieces):
    stack, clip = use(draft, models), Clip(np.resize(NOISE.samples, int(seconds * 8000)), 8000)
    assert stack.asr.transcribe(clip, "en").transcript == " ".join([SAID] * pieces)
    assert stack.listener.listen(clip).confidence == 0.5


def change_weights(folder, change):
    import torch

    torch.save(change(torch.load(folder / "model.pt")), folder / "model.pt")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.pt").unlink(), "lacks its weights"),
        (lambda folder: (folder / "config.yaml").unlink(), "has no config.yaml"),
        (lambda folder: os.truncate(folder / "model.pt", 5000), "cannot load"),
        (lambda folder: change_weights(folder, lambda all: dict(list(all.items())[2:])), "lacks 2 of its weights"),
        (lambda folder: change_weights(folder, lambda all: {k: v[:1] for k, v in all.items()}), "size mismatch"),
    ],
)
def test_a_damaged_model_is_refused_not_left_random(draft, models, tmp_path, damage, message):
    damage(shutil.copytree(models / "sensevoice", tmp_path / "sensevoice"))
    draft.qc["asr"] = {"kind": "funasr", "model": "./sensevoice"}
    with pytest.raises(api.BadInput, match=message):
        check(draft, {"text": SAID})


@pytest.mark.parametrize(
    ("choice", "row", "message"),
    [
        ({"asr": "emotion2vec"}, {}, "needs SenseVoice or Paraformer"),
        ({"emotion": "paraformer"}, {}, "needs SenseVoice here"),
        ({"device": "cuda:99"}, {}, r"torch sees \d+ GPUs"),
        ({}, {"language": "de"}, "but not 'de'"),
    ],
)
def test_what_the_library_would_pass_over_is_an_error(draft, models, choice, row, message):
    use(draft, models, **choice)
    with pytest.raises(api.BadInput, match=message):
        check(draft, {"text": SAID, **row})
