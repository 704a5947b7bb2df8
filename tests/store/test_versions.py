"""The current version is never removed, version numbers only rise, and every outgoing version is kept."""

import shutil
import tempfile
from pathlib import Path

import pytest
from support.crafted import Crafted

from tonewright import api
from tonewright.store.dataset import MANIFEST, MANIFEST_COPY, check_destination, exclusive, require_manifest
from tonewright.store.journal import Journal
from tonewright.store.publish import publish
from tonewright.store.shards import is_intact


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
    with pytest.raises(api.BadInput, match="restore 4"):
        publish_rows(folder, 7)
    api.versions(folder, "restore", 4)
    assert [publish_rows(folder, count) for count in (5, 6)] == [5, 6]
    assert sizes(folder) == {number: number for number in range(1, 7)}


def test_a_version_whose_number_is_taken_is_kept_under_a_new_one(folder):
    """As version 0.1.0 left a dataset that was built again after losing its manifest."""
    (folder / MANIFEST).write_text(require_manifest(folder).model_copy(update={"version": 1}).model_dump_json())
    next(folder.glob("versions/.highest-*")).unlink()
    assert publish_rows(folder, 5) == 5
    assert sizes(folder) == {1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
    assert require_manifest(folder / "versions/4").version == 4
    assert api.verify(folder / "versions/4")["ok"]


def test_a_restored_version_is_the_newest_and_can_be_undone(folder):
    assert api.versions(folder, "restore", 2)["version"] == 5
    assert api.verify(folder)["ok"]
    assert api.versions(folder, "restore", 4)["version"] == 6
    assert sizes(folder) == {1: 1, 2: 2, 3: 3, 4: 4, 5: 2, 6: 4}
    assert all(api.verify(path)["ok"] for path in [folder, *folder.glob("versions/[0-9]")])


def test_a_damaged_unknown_or_locked_version_is_not_restored(folder):
    next(folder.glob("versions/2/data/*")).write_bytes(b"damaged")
    with pytest.raises(api.CheckFailed, match="cannot be restored"):
        api.versions(folder, "restore", 2)
    with pytest.raises(api.BadInput, match="no version 9; it has 1, 2, 3, 4"):
        api.versions(folder, "restore", 9)
    with exclusive(folder), pytest.raises(api.BadInput, match="Another build"):
        api.versions(folder, "restore", 1)
    assert require_manifest(folder).version == 4


def test_a_damaged_manifest_is_put_back_and_its_text_kept(folder):
    (folder / MANIFEST).write_text("{my edit")
    with pytest.raises(api.BadInput, match=r"damaged.*restore 4"):
        api.verify(folder)
    assert api.versions(folder, "restore", 4)["version"] == 4
    assert api.verify(folder)["rows"] == 4
    assert next(folder.glob("manifest.json.*.bak")).read_text() == "{my edit"


def test_without_a_copy_of_the_manifest_the_advice_deletes_no_shard(folder):
    (shard,) = require_manifest(folder).shards
    for path in (folder / MANIFEST, folder / MANIFEST_COPY, *folder.glob("versions/.highest-*")):
        path.unlink()
    with pytest.raises(api.BadInput, match="restore 3"):
        check_destination(folder)
    assert api.versions(folder, "restore", 3)["version"] == 5
    assert api.verify(folder)["ok"]
    assert is_intact(folder / "versions/unlisted", shard)


def test_a_first_build_that_crashed_before_its_commit_resumes(tmp_path):
    (folder := tmp_path / "dataset").mkdir()
    Journal(folder / ".work").close()
    publish_rows(folder, 1)
    for name in (MANIFEST, MANIFEST_COPY, "README.md"):
        (folder / name).unlink()
    check_destination(folder)
    assert publish_rows(folder, 2) == 1
    assert api.verify(folder)["ok"]


def test_a_folder_with_a_work_folder_of_its_own_is_not_taken_for_a_dataset(tmp_path):
    (tmp_path / ".work").mkdir()
    (tmp_path / "README.md").write_text("My thesis")
    with pytest.raises(api.BadInput, match=r"would overwrite its README\.md"):
        check_destination(tmp_path)


def test_a_users_files_outlast_publishing_restoring_and_pruning(folder):
    mine = [folder / name for name in (".thesis.partial", "versions/.thesis.partial", "data/notes.txt")]
    for path in mine:
        path.write_text("mine")
    (card := folder / "README.md").write_text(card.read_text() + "\n## Citation\n\nCite us.\n")
    publish_rows(folder, 5)
    api.versions(folder, "restore", 1)
    api.versions(folder, "prune", keep=1)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert card.read_text().count("## Citation\n\nCite us.") == card.read_text().count("Version ") == 1


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second file system")
def test_shards_that_were_staged_on_another_disk_are_published(folder):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        made = Crafted(Path(other) / "staged")
        made.add("far")
        publish(folder, require_manifest(made.save()).model_copy(update={"prompts": {}}), made.folder, {})
    assert api.sql(folder, "SELECT id FROM dialogues") == [{"id": "far"}]
