"""A damaged download or conversion is mended, through the real hub client and a hub on loopback."""

import os
from functools import partial

import huggingface_hub
import pytest
from support.checking import Hub, check

from tonewright import api
from tonewright.backends.hub.downloads import ModelSource

WEIGHTS = bytes(range(256)) * 64
SOURCE = ModelSource("maker/model", "main")


def cut(path):
    path.write_bytes(path.read_bytes()[:-100])


def flip_one_byte(path):
    before, data = path.stat(), bytearray(path.read_bytes())
    data[5000] ^= 1
    # A new file, so that this does not rest on the clock having ticked since the download.
    (changed := path.resolve().with_suffix(".new")).write_bytes(data)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    changed.replace(path.resolve())


def delete(path):
    path.resolve().unlink()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub({"config.json": b"{}", "model.safetensors": WEIGHTS})
    download = partial(huggingface_hub.snapshot_download, endpoint=hub.url, cache_dir=tmp_path / "hub", token=False)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))
    yield hub
    hub.close()


def weights():
    return SOURCE.fetch("*.json", "*.safetensors") / "model.safetensors"


@pytest.mark.parametrize("damage", [cut, flip_one_byte, delete])
def test_a_damaged_download_is_fetched_again_and_then_needs_no_hub(hub, damage):
    damage(weights())
    hub.downloads.clear()
    assert weights().read_bytes() == WEIGHTS
    assert [path.rsplit("/", 1)[1] for path in hub.downloads] == ["model.safetensors"]
    hub.close()
    weights().touch()
    assert weights().read_bytes() == WEIGHTS


def test_damage_is_found_in_a_file_that_another_program_downloaded(hub):
    flip_one_byte(SOURCE._download(["*"]) / "model.safetensors")
    assert weights().read_bytes() == WEIGHTS


def test_a_file_that_always_arrives_damaged_is_an_error(hub):
    hub.tamper = lambda data: data[::-1]
    with pytest.raises(api.StoppedShort, match="of maker/model does not match its checksum"):
        weights()


@pytest.mark.parametrize("damage", [cut, flip_one_byte, delete])
def test_a_damaged_conversion_is_made_again(hub, damage):
    runs = []

    def convert(source, target):
        runs.append((target / "model.bin").write_bytes((source / "model.safetensors").read_bytes()[::-1]))

    damage(SOURCE.converted("reversed", convert) / "model.bin")
    for _ in range(2):
        assert (SOURCE.converted("reversed", convert) / "model.bin").read_bytes() == WEIGHTS[::-1]
    assert len(runs) == 2


def test_a_cut_checkpoint_in_a_users_folder_is_named_and_left_alone(hub, draft, tmp_path):
    (folder := tmp_path / "my-whisper").mkdir()
    for name, data in (hub.files | {"generation_config.json": b"{}"}).items():
        (folder / name).write_bytes(data)
    draft.qc["asr"] = {"kind": "whisper", "model": "my-whisper"}
    with pytest.raises(api.BadInput, match=r"Cannot convert the model in .*my-whisper .* whole checkpoint"):
        check(draft, {"text": "Good morning."})
    assert (folder / "model.safetensors").read_bytes() == WEIGHTS
