"""The current version is never removed, version numbers only rise, and every outgoing version is kept."""

import shutil

import pytest
from support.crafted import Crafted

from tonewright import api
from tonewright.store.dataset import MANIFEST, require_manifest
from tonewright.store.publish import publish


def publish_rows(folder, count):
    """Publish a dataset of `count` rows, and give its version."""
    made = Crafted(folder.with_name(f"staged-{count}"))
    for number in range(count):
        made.add(f"row-{number}")
    manifest = require_manifest(made.save()).model_copy(update={"prompts": {}})
    manifest.spec["splits"].pop("test")
    return publish(folder, manifest, made.folder, {}).version


def sizes(folder):
    return {version["version"]: version["splits"]["train"] for version in api.versions(folder)}


def copy_back(folder, number):
    shutil.rmtree(folder / "data")
    shutil.copytree(folder / f"versions/{number}", folder, dirs_exist_ok=True)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "dataset").mkdir()
    assert [publish_rows(folder, count) for count in (1, 2, 3, 4, 4)] == [1, 2, 3, 4, 4]
    return folder


@pytest.mark.parametrize(("keep", "kept"), [(0, [2]), (1, [2]), (2, [2, 3]), (3, [1, 2, 3]), (4, [1, 2, 3])])
def test_pruning_keeps_a_current_version_that_is_not_the_highest(folder, keep, kept):
    copy_back(folder, 2)
    assert api.versions(folder, "prune", keep=keep)["kept"] == kept == list(sizes(folder))
    assert api.verify(folder)["ok"]
    assert publish_rows(folder, 5) == 5


def test_a_lost_manifest_does_not_restart_the_numbers(folder):
    (folder / MANIFEST).unlink()
    assert [publish_rows(folder, count) for count in (5, 6)] == [5, 6]
    assert sizes(folder) == {1: 1, 2: 2, 3: 3, 5: 5, 6: 6}


def test_a_version_whose_number_is_taken_is_kept_under_a_new_one(folder):
    """As version 0.1.0 left a dataset that was built again after losing its manifest."""
    (folder / MANIFEST).write_text(require_manifest(folder).model_copy(update={"version": 1}).model_dump_json())
    next(folder.glob("versions/.highest-*")).unlink()
    assert publish_rows(folder, 5) == 5
    assert sizes(folder) == {1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
    assert require_manifest(folder / "versions/4").version == 4
    assert api.verify(folder / "versions/4")["ok"]
