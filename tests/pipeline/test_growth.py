"""Growth reads no published row again, and comes to the same as if it had."""

import shutil
from unittest import mock

import pytest
from support.crashes import copy_with_links, plain_build
from support.project import Project
from support.standin import StandIn

from tonewright import api
from tonewright.pipeline.reuse.summaries import SplitSummaries
from tonewright.pipeline.stages.dedup import DuplicateFilter
from tonewright.store import shards

LINE = "My sister finally called me back after three years of silence."


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Two recipes, a held-out split, rows under other settings, a reject and a dropped row."""
    server = StandIn()
    project = Project(tmp_path_factory.mktemp("published"), server.url)
    project.hold_everything_out()
    project.spec["splits"]["train"]["recipe"] = ["graded", "contrast"]
    lines = iter([LINE, LINE])
    server.on_chat = lambda request, reply: say(request, reply, lines, "Qwen/Qwen3-32B")
    plain_build(project, train=4, test=2)
    api.drop(project.out, where="split = 'train' AND slot = 0", reason="dull")
    project.spec["labels"] = {"emotion": ["happy", "sad", "angry"]}
    assert plain_build(project, train=6)["rejected"] == {"dull": 1, "duplicate": 1}
    yield project, server
    server.close()


def say(request, reply, lines, model):
    if request["model"] == model and "query" in reply and (line := next(lines, None)):
        return reply | {"query": line}
    return None


@pytest.fixture
def grown(published, tmp_path):
    original, server = published
    project = Project(tmp_path, server.url)
    project.spec = original.spec | {"splits": {name: dict(split) for name, split in original.spec["splits"].items()}}
    copy_with_links(original.out, project.out)
    return project


def outcome(project):
    return plain_build(project, train=7, test=3), project.manifest() | {"created": None}


def test_growth_reads_no_published_row_and_decides_as_if_it_had(grown, published):
    with mock.patch.object(shards, "_records", side_effect=AssertionError("a shard was read row by row")):
        quick = outcome(grown)
    assert quick[0]["outdated"]["rows"] > 0

    grown.out = copy_with_links(published[0].out, grown.folder / "row by row")
    shutil.rmtree(grown.out / ".work/summaries")
    with mock.patch.object(SplitSummaries, "keep", return_value=False):
        assert outcome(grown) == quick


def test_a_damaged_summary_is_made_again_and_a_changed_setting_is_noticed(grown):
    before = plain_build(grown)
    for path in grown.out.glob(".work/summaries/*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert plain_build(grown) == before
    grown.spec["qc"] = grown.qc | {"min_level_db": -5.0}
    assert plain_build(grown)["outdated"]["rows"] == sum(before["splits"].values()) > before["outdated"]["rows"]


def test_the_screen_and_then_the_audit_compare_a_new_row_with_the_published_ones(grown, published):
    published[1].on_chat = lambda request, reply: say(request, reply, lines, "deepseek-flash")
    grown.spec["splits"]["train"]["recipe"] = "graded"
    plain_build(grown)
    start, lines = copy_with_links(grown.out, grown.folder / "start"), iter([f"Well, {LINE}"])
    assert plain_build(grown, train=9)["rejected"]["near_duplicate"] == 1

    grown.out, lines = start, iter([f"Well, {LINE}"])
    with (
        mock.patch.object(DuplicateFilter, "screen", lambda _, draft: draft),
        pytest.raises(api.CheckFailed, match="share user turns with the same wording"),
    ):
        plain_build(grown, train=9)


def test_a_taught_word_that_is_also_the_name_of_a_setting_is_noticed(draft, server):
    server.on_chat = lambda _, reply: reply | {"query": "What is the price of a ticket for my brother?"}
    plain_build(draft, train=1)
    draft.spec["pronunciations"] = {"price": "pryss"}
    assert plain_build(draft)["outdated"]["rows"] == 1
