"""Models come through the real hub client, from a hub on loopback, into the cache that users get by default."""

import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from support.checking import check
from support.hub import Hub, xet_hash
from support.tiny_llm import write_tiny_llm

from tonewright import api
from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.backends.hub import hugging_face, to_gguf
from tonewright.backends.hub.downloads import ModelSource, cache_dir
from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.config import registry
from tonewright.flows import progress
from tonewright.flows.tracking import Tracker
from tonewright.llm.embedded import EmbeddedLLM, EmbeddedLLMSettings
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.schemas.base import digest
from tonewright.schemas.step_params import StepParams

WEIGHTS = bytes(range(256)) * 64
REPO = "maker/model"
NEWER = "d" * 40


def cut(path):
    path.resolve().chmod(0o644)
    path.write_bytes(path.read_bytes()[:-1])


def flip_one_byte(path):
    path.resolve().chmod(0o644)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def delete(path):
    path.resolve().unlink()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The client reads its environment on import, so this process needs its constants set as well."""
    with closing(Hub({"config.json": b"{}", "model.safetensors": WEIGHTS}, xet=True)) as hub:
        monkeypatch.delenv("HF_HUB_DISABLE_XET", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hf/hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("HF_HUB_DISABLE_UPDATE_CHECK", "1")
        monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hf/hub"),
            "HF_HUB_DISABLE_XET": False,
            "HF_HUB_DISABLE_SHARED_BLOBS": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        yield hub


def fetch(revision=Hub.COMMIT):
    return ModelSource(REPO, revision).fetch("*.json", "*.safetensors")


def reverse(source, target):
    (target / "model.bin").write_bytes((source / "model.safetensors").read_bytes()[::-1])


def converted(convert=reverse):
    return ModelSource(REPO, Hub.COMMIT).converted("reversed", convert) / "model.bin"


def test_a_model_comes_over_xet_into_the_shared_store_and_loads(hub, tmp_path, monkeypatch):
    def unpack(source, target):  # the checkpoint is a GGUF file already
        shutil.copy(source / "model.safetensors", target / to_gguf.FILE_NAME)

    monkeypatch.setattr(to_gguf, "convert", unpack)
    hub.files["model.safetensors"] = data = write_tiny_llm(tmp_path / "tiny.gguf").read_bytes()
    with closing(EmbeddedLLM("tiny", EmbeddedLLMSettings(kind="embedded", model=REPO, threads=1))) as llm:
        endpoint = llm._started()[0].endpoint
        body = {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 3, "temperature": 0}
        reply = endpoint.send(lambda client: json.loads(client.post("/chat/completions", body).content))
    assert reply["choices"][0]["message"]["content"] == "aaa"
    file = fetch() / "model.safetensors"
    assert (file.parent / file.readlink()).is_symlink()
    assert file.resolve().name == xet_hash(data)
    assert sorted(hub.downloads) == [f"/{REPO}/resolve/{Hub.COMMIT}/config.json", f"/xorbs/{xet_hash(data)}"]


@pytest.mark.parametrize("revision", [Hub.COMMIT, "main"])
def test_a_cached_model_needs_no_hub(hub, revision):
    fetch(revision)
    hub.requests.clear()
    assert (fetch(revision) / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.requests == []


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
@pytest.mark.parametrize("damage", [cut, flip_one_byte])
def test_a_damaged_download_is_refused_and_left_alone(hub, monkeypatch, damage, name, offline):
    damage(file := fetch() / name)
    damaged = file.read_bytes()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    with pytest.raises(api.StoppedShort, match=f"{name} is damaged.*hf download {REPO} {name} "):
        fetch()
    assert file.read_bytes() == damaged


def test_the_command_in_the_error_mends_the_file(hub):
    flip_one_byte(fetch() / "model.safetensors")
    with pytest.raises(api.StoppedShort) as refusal:
        fetch()
    _, *arguments = shlex.split(re.search("`(.*)`", str(refusal.value))[1])
    subprocess.run([sys.executable, "-m", "huggingface_hub.cli.hf", *arguments], check=True, capture_output=True)
    assert (fetch() / "model.safetensors").read_bytes() == WEIGHTS


def test_a_deleted_download_comes_again(hub):
    delete(fetch() / "model.safetensors")
    assert (fetch() / "model.safetensors").read_bytes() == WEIGHTS


def test_a_file_that_arrives_damaged_is_refused(hub):
    hub.xet, hub.tamper = False, lambda data: data[::-1]
    with pytest.raises(api.StoppedShort, match=r"does not match its checksum.*proxy or mirror"):
        fetch()


def test_intact_weights_pass_when_a_mirror_lists_other_git_ids(hub):
    listing = hub.listing
    hub.listing = lambda name: listing(name) | ({"oid": "0" * 40} if name == "model.safetensors" else {})
    assert (fetch() / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize("revision", [NEWER, "v2"])
def test_a_revision_that_the_hub_lacks_says_what_to_set(hub, revision):
    with pytest.raises(api.StoppedShort, match=f"no revision {revision} of {REPO}.*a `revision` that the hub has"):
        fetch(revision)


@pytest.mark.parametrize("damage", [cut, flip_one_byte, delete])
def test_a_damaged_conversion_is_refused_until_its_folder_is_deleted(hub, damage):
    damage(file := converted())
    with pytest.raises(api.StoppedShort, match=re.escape(f"damaged or missing. Delete {file.parent},")):
        converted()
    shutil.rmtree(file.parent)
    assert converted().read_bytes() == WEIGHTS[::-1]


def test_a_conversion_cached_by_the_first_release_is_used(hub):
    name = hashlib.sha256(f"{REPO}\0{Hub.COMMIT}\0reversed".encode()).hexdigest()[:12]
    (folder := cache_dir() / f"converted/model-{name}").mkdir(parents=True)
    (folder / "model.bin").write_bytes(b"old")
    record = ["/before/it/moved", [["model.bin", "3 1 1", hashlib.sha256(b"old").hexdigest()]]]
    folder.with_suffix(".seal").write_text(json.dumps(record))
    assert (converted().read_bytes(), hub.requests) == (b"old", [])


def test_a_cut_checkpoint_in_a_users_folder_is_named_and_left_alone(hub, draft, tmp_path):
    (folder := tmp_path / "my-whisper").mkdir()
    for name, data in (hub.files | {"generation_config.json": b"{}"}).items():
        (folder / name).write_bytes(data)
    draft.qc["asr"] = {"kind": "whisper", "model": "my-whisper"}
    with pytest.raises(api.BadInput, match=r"Cannot convert the model in .*my-whisper .* whole checkpoint"):
        check(draft, {"text": "Good morning."})
    assert (folder / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_names_the_download_and_the_conversion(hub, monkeypatch, capsys, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    stats = SimpleNamespace(sizes={"train": 8}, kept=0, accepted=lambda *_: 0, rejected=Counter)
    with progress.progress_display(stats, Counter(), True, Tracker()) as redraw:

        def tick(result):
            redraw()
            threading.Event().wait(0.4 * terminal)  # the bars refresh ten times a second
            return result

        hub.tamper = tick
        converted(lambda *folders: tick(reverse(*folders)))
    shown = capsys.readouterr().err
    assert f"Downloading {REPO}" in shown and f"Converting {REPO}" in shown
    assert "0/8 dialogues" not in shown


class HubListener(LocalBackend, Listener):
    """Loads its model, counts its clips, and abstains."""

    Settings = LocalSettings
    clips = 0

    def listen(self, clip):
        self.source.fetch("*.json")
        HubListener.clips += 1
        return EmotionPrediction(emotion=None, confidence=None, scores={})


def test_rows_name_the_commit_of_an_unpinned_model_and_another_commit_is_another_model(hub, project, monkeypatch):
    def build():
        before = HubListener.clips
        project.build(remake=["train"] if before else ())
        steps = [step for row in project.rows() for step in row["provenance"] if step["model"] == REPO]
        return {step["revision"] for step in steps}, HubListener.clips > before

    monkeypatch.setitem(registry._BUILT_IN["emotion"], "hub", f"{__name__}:HubListener")
    project.qc |= {"emotion": {"kind": "hub", "model": REPO}}
    project.spec["splits"] = {"train": {"size": 2}}
    api.plan(project.save())
    assert hub.requests == []
    assert build() == ({Hub.COMMIT}, True)
    hub.commit = NEWER
    assert build() == ({Hub.COMMIT}, False)  # the cached model stays until the user updates it
    hugging_face.client.HfApi().resolve_revision(REPO, revision="main")  # as `hf download` does
    assert build() == ({NEWER}, True)


def test_a_result_journalled_without_a_commit_is_reused_and_claims_none(hub):
    fetch("main")
    listener = HubListener("ears", LocalSettings(kind="hub", model=REPO))
    key = digest("emotion", ["hub", REPO, "main", {}], "clip")
    journal = {key: {"emotion": "sad", "confidence": 1.0, "scores": {}, "family": None}}
    call = ModelCall("emotion", listener, "clip", EmotionPrediction)
    result = ModelGateway([listener], journal, None).run(call, lambda: pytest.fail("paid for twice"))
    assert (result.emotion, call.step("query", "passed", result, StepParams()).revision) == ("sad", "main")
