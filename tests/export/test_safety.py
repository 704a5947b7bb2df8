"""An export is whole or absent, and touches nothing but its own folder."""

import errno
import json
import tracemalloc

import pytest
from support.crafted import Crafted
from support.project import run

from tonewright import api
from tonewright.export.destination import staged
from tonewright.export.formats.swift import Swift


@pytest.fixture
def made(tmp_path):
    made = Crafted(tmp_path / "dataset")
    made.add("first")
    made.add("second", "test")
    return made


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_command_prints_what_it_stores(made, tmp_path):
    made.add("unanswered", responses=[])
    arguments = ("export", made.save(), "--format", "swift", "--out")
    summary = json.loads(run(*arguments, tmp_path / "a", "--json").stdout)
    assert summary["splits"] == {"train": 1, "test": 1} and summary["left_out"]["no_reply"]["dialogues"] == 1
    stored = json.loads((tmp_path / "a/export.json").read_text())
    assert stored.items() >= summary.items() and stored["dataset"]["credits"]
    assert "It has no reply." in run(*arguments, tmp_path / "b").stdout


def test_somebodys_files_are_never_overwritten(made, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/train.jsonl").write_text("mine")
    for out, message in (("out", "not empty"), ("out/train.jsonl", "is a file"), ("dataset/data/new", "own files")):
        with pytest.raises(api.BadInput, match=message):
            api.export(made.save(), "swift", tmp_path / out)
    assert listing(tmp_path / "out") == ["train.jsonl"] and (tmp_path / "out/train.jsonl").read_text() == "mine"


def test_the_working_directory_can_be_filled(made, tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path / "out")
    api.export(made.save(), "swift", ".")
    assert listing(type(tmp_path)()) == ["audio", "export.json", "test.jsonl", "train.jsonl"]


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_shard_is_refused(made, tmp_path, damage):
    (shard,) = made.save().glob("data/test-*")
    damage(shard)
    with pytest.raises(api.CheckFailed, match=shard.name):
        api.export(made.folder, "lhotse", tmp_path / "out")
    assert listing(tmp_path) == ["dataset"]


@pytest.mark.parametrize(("split", "error"), [("../up", api.BadInput), ("train", api.CheckFailed)])
def test_a_manifest_cannot_move_rows_to_another_split_or_folder(made, tmp_path, split, error):
    path = made.save() / "manifest.json"
    path.write_text(path.read_text().replace('"split": "test"', f'"split": "{split}"'))
    with pytest.raises(error):
        api.export(made.folder, "swift", tmp_path / "out")
    assert listing(tmp_path) == ["dataset"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"split": "tset"}, "did you mean 'test'"),
        ({"where": "colour = 'red'"}, "one SQL condition"),
        ({"where": "true; DROP VIEW turns"}, "one SQL condition"),
        ({"where": ""}, "one SQL condition"),
        ({"split": "test", "where": "id = 'first'"}, "No dialogue .* is chosen"),
    ],
)
def test_a_bad_or_empty_choice_of_rows_is_refused(made, tmp_path, choice, message):
    with pytest.raises(api.BadInput, match=message):
        api.export(made.save(), "swift", tmp_path / "out", **choice)
    assert listing(tmp_path) == ["dataset"]


@pytest.mark.parametrize(
    ("fault", "error"), [(OSError(errno.ENOSPC, "No space"), api.StoppedShort), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failure_at_the_end_leaves_nothing(made, tmp_path, monkeypatch, fault, error):
    def fail(_):
        raise fault

    monkeypatch.setattr(Swift, "finish", fail)
    with pytest.raises(error):
        api.export(made.save(), "swift", tmp_path / "out")
    assert listing(tmp_path) == ["dataset"]


def test_a_running_export_is_left_alone_and_a_killed_one_is_cleared(made, tmp_path):
    with staged(tmp_path / "out") as staging, pytest.raises(api.BadInput, match="Another export"):
        api.export(made.save(), "swift", tmp_path / "out")
    (tmp_path / "out").rmdir()
    staging.mkdir(parents=True)
    (staging / "half.jsonl").touch()
    api.export(made.folder, "swift", tmp_path / "out")
    assert listing(tmp_path) == ["dataset", "out"] and "half.jsonl" not in listing(tmp_path / "out")


def test_an_unknown_format_or_one_that_takes_nothing_is_refused(made, tmp_path):
    with pytest.raises(api.BadInput, match="did you mean 'llamafactory'"):
        api.export(made.save(), "llama-factory", tmp_path / "out")
    with pytest.raises(api.BadInput, match="have no grades"):
        api.export(made.folder, "preference", tmp_path / "out")
    assert listing(tmp_path) == ["dataset"]


def test_memory_does_not_grow_with_the_rows(tmp_path):
    peaks = []
    for rows in (10, 80):
        made = Crafted(tmp_path / f"dataset-{rows}")
        query, replies = made.user(seconds=1), [made.reply(seconds=0)]
        for number in range(rows):
            made.add(f"row-{number}", query=query, responses=replies)
        made.save(row_group_mb=0.2)
        tracemalloc.start()
        api.export(made.folder, "osum", tmp_path / f"out-{rows}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 1_000_000  # the larger one has 3 MB more audio
