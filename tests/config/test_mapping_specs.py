"""A spec that is given to a Python function as a mapping."""

from pathlib import Path

import pytest

from tonewright import api


def test_it_plans_as_its_file_does_with_paths_from_the_working_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    Path("topics.txt").write_text("stamps\ntrains\n")
    project.spec["topics"] = "topics.txt"
    assert api.plan(project.spec | {"topics": Path("topics.txt"), "languages": ("en",)}) == api.plan(project.save())


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"splits": {"train": {"sise": 4}}}, "splits.train.sise: unknown key; did you mean 'size'"),
        ({"splits": {"train": {"size": object()}}}, "holds only mappings"),
        ([], "a file's path or a mapping"),
    ],
)
def test_a_bad_one_is_refused(spec, message):
    with pytest.raises(api.BadInput, match=message):
        api.plan(spec)
