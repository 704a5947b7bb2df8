"""A build that cannot finish says why, keeps what was paid for, and leaves the last version whole."""

import errno
import json
import random
import signal
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import forked
from support.crashes import (
    before_each_change,
    distinct,
    plain_build,
    publishing_with_a_full_disk,
    states_of,
    while_publishing,
)
from support.forked import requests_seen, signal_at
from support.project import NO_CALLS, closed_port_url, run
from support.raw import OK, Dripping, raw_server
from support.standin import Raw

from tonewright import api
from tonewright.store.shards import file_sha256


def assert_whole(project):
    for shard in project.manifest()["shards"]:
        assert file_sha256(project.out / shard["path"]) == shard["sha256"]
    card = json.loads((project.out / "README.md").read_text().split("configs: ")[1].splitlines()[0])
    assert all((project.out / path).exists() for split in card[0]["data_files"] for path in split["path"])


def assert_no_stale_shard(project):
    listed = {project.out / shard["path"] for shard in project.manifest()["shards"]}
    assert set(project.out.glob("data/*")) == listed


def test_a_dead_endpoint_exits_3_and_the_scripts_are_not_lost(project, server):
    project.tts["base_url"] = dead = closed_port_url()
    result = run("build", project.save(), "--out", project.out, "--json")
    assert result.returncode == 3
    assert f"Cannot reach 'speaker' at {dead}" in result.stderr
    assert "Traceback" not in result.stderr
    assert json.loads(result.stdout)["made"]["llm"] == server.calls()["llm"] == 4

    project.tts["base_url"] = server.url
    project.build()
    assert server.calls() == {"llm": 0, "tts": 20, "asr": 20}


def test_an_unfillable_label_is_named_and_the_last_version_stays(project, server):
    project.spec["labels"] = {"emotion": ["happy", "sad"]}
    project.build(train=2)
    before = project.manifest()
    server.on_speech = lambda request: (
        "nothing like the words it was given" if "sad" in request["instructions"] else None
    )
    result = run("build", project.save(train=4), "--out", project.out)
    assert result.returncode == 3
    assert "train is 1 short of 'sad'" in result.stderr
    assert "'happy'" not in result.stderr
    assert project.manifest() == before
    assert len((project.out / ".work/rejects.jsonl").read_text().splitlines()) == 15

    server.calls()
    project.build(train=2)
    assert server.calls() == NO_CALLS


@pytest.mark.parametrize(
    ("hook", "answer", "message", "most_clips"),
    [
        ("on_speech", "nothing like the words it was given", "Stopped early", 400),
        ("on_speech", Raw(400, b"no such voice"), "no such voice", 30),
        ("on_transcription", Raw(500), "requests in a row to 'openai' failed", 150),
    ],
    ids=["gibberish", "refusing TTS", "broken ASR"],
)
def test_a_back_end_that_always_fails_stops_a_large_build_early(project, server, hook, answer, message, most_clips):
    setattr(server, hook, lambda _: answer)
    with pytest.raises(api.StoppedShort, match=message):
        project.build(train=2000)
    calls = server.calls()
    assert calls["llm"] <= 128
    assert calls["tts"] <= most_clips


def test_the_cost_limit_stops_the_run_and_raising_it_continues(project, server):
    project.llm.update(price={"input": 10_000}, concurrency=2)  # 1.0 a request
    project.spec["limits"] = {"cost": 5}
    with pytest.raises(api.StoppedShort, match=r"limits\.cost") as stop:
        project.build(train=20)
    paid = server.calls()["llm"]
    assert 5 <= paid == stop.value.summary["cost"] <= 6
    project.spec["limits"] = {"cost": 50}
    project.build()
    assert server.calls()["llm"] == 20 - paid


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-99])])
def test_a_damaged_shard_is_mended_from_the_journal(project, server, damage):
    project.build()
    rows = project.rows()
    server.calls()
    damage(project.out / project.manifest()["shards"][0]["path"])
    with pytest.raises(api.CheckFailed, match=r"missing|damaged"):
        api.sql(project.out, "SELECT count(*) FROM dialogues")
    project.build()
    assert (project.rows(), server.calls()) == (rows, NO_CALLS)


def test_publishing_can_break_at_every_step(project, server):
    plain_build(project, train=2, test=2)
    plain_build(project, remake=["train"], train=1)  # so that the builds below only rewrite shards
    api.versions(project.out, "prune", keep=1)  # which leaves clips in `.work`
    server.calls()
    states, full_disk = [], Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
    with (
        while_publishing(partial(before_each_change, project.out, full_disk)),
        pytest.raises(api.StoppedShort, match="No space left"),
    ):
        project.build(remake=["train", "test"], train=2, test=1)
    with publishing_with_a_full_disk(project.out, states):
        plain_build(project, remake=["train", "test"])
    rows = project.rows()
    for project.out in distinct(states):
        assert_whole(project)
        assert project.manifest()["counts"]["splits"] in ({"train": 1, "test": 2}, {"train": 2, "test": 1})
        plain_build(project, remake=["train", "test"])
        assert project.rows() == rows
        assert_no_stale_shard(project)
        assert list(project.out.glob(".work/clips/*/*")) == []
    assert len(states) > 30
    assert server.calls() == NO_CALLS


def test_a_second_build_in_one_folder_is_refused_and_the_first_goes_on(project, server):
    refusals = []
    server.on_chat = lambda *_: refusals.append(run("build", project.folder / "spec.yaml", "--out", project.out))
    assert project.build(train=1)["version"] == 1
    assert [(second.returncode, "Another build is running" in second.stderr) for second in refusals] == [(2, True)]
    assert api.verify(project.out)["ok"]


@pytest.mark.parametrize("name", ["README.md", "report.html"])
def test_a_folder_of_other_files_is_not_overwritten(draft, name):
    draft.out.mkdir()
    (draft.out / name).write_text("mine")
    with pytest.raises(api.BadInput, match=f"would overwrite its {name}"):
        draft.build()
    assert [path.name for path in draft.out.iterdir()] == [name]


@pytest.mark.slow
def test_kill_9_repeats_only_what_was_in_flight(project, server, tmp_path):
    for settings in (project.llm, project.tts, project.qc["asr"]):
        settings["concurrency"] = 1
    project.build(train=16)
    expected, needed = project.rows(), server.calls()
    project.out = tmp_path / "killed"

    moments = sorted(random.Random(1).sample(range(1, sum(needed.values()), 4), 8))
    for moment in moments:
        assert signal_at(project, server, moment, signal.SIGKILL) == -signal.SIGKILL
    project.build()
    assert project.rows() == expected
    assert all(count <= needed[stage] + len(moments) for stage, count in server.calls().items())


def test_kill_9_at_every_step_of_publishing_leaves_a_whole_version(project, server):
    plain_build(project, train=2)
    plain_build(project, remake=["train"], train=1)
    states, versions = [], set()
    with while_publishing(partial(states_of, project.out, states)):
        project.build(train=3)
    rows = project.rows()
    server.calls()
    for project.out in states:
        assert_whole(project)
        versions.add((project.manifest()["version"], len(project.rows())))
        assert plain_build(project)["version"] == 3
        assert project.rows() == rows
        assert api.verify(project.out)["ok"]
        assert [version["version"] for version in api.versions(project.out)] == [1, 2, 3]
        assert [*project.out.rglob("*.partial"), *project.out.glob(".work/clips/*")] == []
        assert_no_stale_shard(project)
    assert versions == {(2, 1), (3, 3)}
    assert len(states) > 30
    assert server.calls() == NO_CALLS


@pytest.mark.slow
def test_a_full_disk_exits_3_wherever_it_strikes(project, server):
    for settings in (project.llm, project.tts, project.qc["asr"]):
        settings["concurrency"] = 1
    project.build(train=1)
    before = project.manifest()
    server.calls()
    project.save(train=9)
    sizes = (1_000, 20_000, 100_000, 300_000)
    for size in sizes:
        status, log = forked.finish(project, forked.start(project, partial(forked.fill_the_disk_at, size)))
        assert (status, "free space" in log) == (3, True), log
        assert project.manifest() == before
        assert_whole(project)
    project.build()
    assert api.verify(project.out)["ok"]
    needed = {"llm": 8, "tts": 40, "asr": 40}
    assert all(count <= needed[stage] + len(sizes) for stage, count in server.calls().items())


def test_a_storm_of_429_and_500_changes_no_row_and_repeats_no_answer(project, server, tmp_path):
    project.build(train=6)
    expected, needed = project.rows(), server.calls()
    project.out = tmp_path / "stormy"
    for settings in (project.llm, project.tts, project.qc["asr"]):
        settings["retries"] = 40
    rng, refusals = random.Random(2), []

    def storm(*_):
        if status := rng.choice([None, None, 429, 500, 503]):
            refusals.append(status)
            return Raw(status, headers={"retry-after-ms": "1"})

    server.on_chat = server.on_speech = server.on_transcription = storm
    project.build()
    assert project.rows() == expected
    assert requests_seen(server) - len(refusals) == sum(needed.values()) < 2 * len(refusals)


@pytest.mark.parametrize(
    "reply",
    [Dripping(b"", drop=b""), Dripping(OK + b"Content-Length: 999999\r\n\r\n"), [b"\xff\0?\r\n\r\n"]],
    ids=["hangs", "drips", "garbage"],
)
def test_a_broken_endpoint_leaves_the_last_version_and_the_scripts(project, server, reply):
    project.build(train=1)
    before = project.manifest()
    server.calls()
    with raw_server(reply) as broken:
        project.tts.update(base_url=broken.url, timeout=0.2)
        with pytest.raises(api.StoppedShort, match="requests in a row to 'speaker' failed"):
            project.build(train=9)
    assert project.manifest() == before
    assert_whole(project)
    project.tts.update(base_url=server.url, timeout=60)
    assert project.build()["splits"] == {"train": 9}
    assert server.calls() == {"llm": 8, "tts": 40, "asr": 40}


def test_a_402_ends_the_waits_of_other_requests_too(project, server):
    project.llm["requests_per_minute"] = 0.01
    server.on_chat = lambda *_: Raw(402, b"no balance")
    with pytest.raises(api.StoppedShort, match="Top up"):
        project.build(train=100)
    assert server.calls() == NO_CALLS | {"llm": 1}


def test_a_torn_journal_record_costs_only_its_own_result(project, server):
    project.build("write")
    (path,) = project.out.glob(".work/journal/*")
    lines = [line for line in path.read_bytes().splitlines(True) if b'"stage":"llm"' in line]
    path.write_bytes(b"".join(lines)[:-20])
    server.calls()
    project.build()
    assert server.calls() == {"llm": 1, "tts": 20, "asr": 20}


def test_each_version_gets_its_report_and_a_fault_there_hides_no_build(project, monkeypatch, caplog):
    page = project.out / "report.html"
    project.build(train=1)
    written = page.stat().st_mtime_ns
    assert project.rows()[0]["id"] in page.read_text()
    project.build()
    assert page.stat().st_mtime_ns == written

    with monkeypatch.context() as patch:
        patch.setattr("tonewright.flows.run.write_report", lambda folder, quick: 1 / 0)
        assert project.build(train=2)["version"] == project.manifest()["version"] == 2
    assert "published, but without report.html" in caplog.text
    assert not page.exists()
    project.build()
    assert project.rows()[1]["id"] in page.read_text()
