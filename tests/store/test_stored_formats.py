"""What a released version stored must keep opening, and keep being reused.

`stored/format-1` was built against the stand-in server. Never rebuild it; a new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

import pytest
from support.project import NO_CALLS

from tonewright import api

STORED = Path(__file__).parents[1] / "stored/format-1"


@pytest.fixture
def stored(project):
    """The stored dataset, and the spec that made it, pointed at this test's server."""
    shutil.copytree(STORED, project.out)
    project.spec["prompts"] = {"script": "graded@1", "reword": "reword@1"}
    project.spec["topics"] = ["work", "pets"]
    project.spec["splits"] = {"train": {"size": 1}, "test": {"size": 1, "held_out": ["voice"]}}
    return project


def test_a_format_1_dataset_opens_whole(stored):
    assert api.verify(stored.out) == {"ok": True, "problems": [], "shards": 3, "rows": 3, "clips": 10}
    assert api.audit(stored.out)["ok"]
    assert api.trace(stored.out, stored.rows()[0]["id"])["provenance"][0]["messages"]


@pytest.mark.parametrize("lost", [[".work"], ["manifest.json", "data", "rejects"]], ids=["shards", "journal"])
def test_format_1_shards_or_journal_alone_spare_every_call(stored, server, lost):
    ids = [row["id"] for row in stored.rows()]
    for path in map(stored.out.joinpath, lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    stored.build()
    assert server.calls() == NO_CALLS
    assert [row["id"] for row in stored.rows()] == ids


def test_a_newer_format_is_refused_by_name(stored):
    (stored.out / "manifest.json").write_text(json.dumps(stored.manifest() | {"format_version": 99}))
    with pytest.raises(api.BadInput, match=r"format version 99\. Upgrade"):
        api.verify(stored.out)
