"""Scheduled builds on a real Prefect server, and the versions that they leave."""

import json
import logging
import os
import re
import signal
import subprocess
import time
import uuid

import psutil
import pytest
from support.cluster import wait_until
from support.prefect_api import find
from support.project import COMMAND, run

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.reuse.request import SpecBuild


def wait_for(condition, process, log):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert process.poll() is None, log.read_text()
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)
    return result


@pytest.mark.slow
def test_a_schedule_fires_twice_and_the_second_run_only_adds(draft, server, tmp_path):
    draft.hold_everything_out()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT")}
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    command = [COMMAND, "schedule", draft.save().name, "--out", "dataset", "--every", "5", "--grow", "train=3"]
    log = tmp_path / "log"
    with log.open("w") as output, subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=output) as process:
        try:
            wait_for(lambda: server.requests["llm"], process, log)
            draft.save(test=6)  # the first run has read the spec by now
            wait_for(lambda: "version 2" in log.read_text(), process, log)
            url = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
            artifacts = find(f"{url}/api", "artifacts", {})
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0

    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=10)[1])
    assert "Traceback" not in log.read_text()
    assert "failed" not in log.read_text()
    assert "version 2: rows {'train': 7, 'test': 6}, made {'llm': 5, 'tts': 25" in log.read_text()
    changes = api.versions(draft.out, "diff", 1, 2)["splits"]
    assert [[split[key] for key in ("kept", "added", "changed", "removed")] for split in changes.values()] == [
        [4, 3, 0, 0],
        [4, 2, 0, 0],
    ]
    for key in ("tonewright-yield", "tonewright-audit"):
        assert len({artifact["flow_run_id"] for artifact in artifacts if artifact["key"] == key}) >= 2


@pytest.mark.slow
def test_every_ending_is_announced_and_a_killed_schedule_buys_no_more(project, server, prefect_url, tmp_path):
    """Three runs on the user's own server: one is killed, one is cancelled, and one loses its command."""
    from prefect import get_client
    from prefect.states import Cancelling

    def start_run():
        server.calls()
        started = client.create_flow_run_from_deployment(deployment.id).id
        wait_for(lambda: server.requests["llm"], process, log)
        return started

    def announced(run_id, state, cause):
        wait_until(lambda: cause in log.read_text())
        wait_until(lambda: client.read_flow_run(run_id).state.name == state)
        query = {"logs": {"flow_run_id": {"any_": [str(run_id)]}}}
        wait_until(lambda: any(cause in line["message"] for line in find(prefect_url, "logs", query)))
        return client.read_flow_run(run_id).state.message

    project.llm["concurrency"] = 1
    server.delay["llm"] = 0.3
    command = [COMMAND, "schedule", project.save(train=200), "--out", project.out, "--every", "2"]
    log, client = tmp_path / "log", get_client(sync_client=True)
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as process:
        try:
            name = wait_for(lambda: re.search(r"Serving (\S+)", log.read_text()), process, log)[1]
            deployment = client.read_deployment_by_name(name)  # this server has no scheduler, so runs are made here
            killed = start_run()
            client.create_flow_run_from_deployment(deployment.id)
            wait_for(lambda: "skipped: the previous run has not ended" in log.read_text(), process, log)
            next(
                child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())
            ).kill()
            assert "status code: -9" in announced(killed, "Crashed", "crashed: Process exited")

            client.set_flow_run_state(cancelled := start_run(), Cancelling())
            assert "cancelled" in announced(cancelled, "Cancelled", "cancelled: Flow run was cancelled")

            orphan = start_run()
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    server.calls()
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=20)[1])
    assert server.calls()["llm"] <= 2
    assert "was killed" in announced(orphan, "Failed", "`tonewright schedule` was killed")


def test_a_run_that_loses_its_lease_says_so(project, server, prefect_url, monkeypatch, capsys):
    from tonewright.flows import run, schedule

    from prefect.concurrency import _leases  # isort: skip  (tonewright.flows sets its environment)

    def build_under_a_lease(*arguments, **options):
        with _leases.maintain_concurrency_lease(uuid.uuid4(), 300, raise_on_lease_renewal_failure=True):
            return run.run_build(*arguments, **options)

    def renew(*_):
        wait_until(lambda: server.requests["llm"])
        raise ConnectionError

    monkeypatch.setattr(_leases, "_lease_renewal_loop", renew)
    monkeypatch.setattr(schedule, "run_build", build_under_a_lease)
    monkeypatch.setattr(schedule, "enable_forced_exit", lambda: None)
    monkeypatch.setattr(logging.getLogger("tonewright"), "handlers", [])
    server.delay["llm"] = 0.2
    state = schedule.scheduled_build(str(project.save(train=100)), str(project.out), {}, return_state=True)
    assert (state.name, "did not renew the run's lease" in state.message) == ("Failed", True)
    assert "stays current: Prefect's server did not renew" in capsys.readouterr().err
    assert server.calls()["llm"] < 100


def test_the_line_of_a_run_mentions_outdated_rows(monkeypatch):
    from tonewright.flows import prefect_tracker

    monkeypatch.setattr(prefect_tracker, "get_run_logger", logging.getLogger)
    summary = {"version": 2, "splits": {"train": 1}, "made": {}, "cost": 0, "outdated": {"message": "1 row is old."}}
    assert prefect_tracker.completed(summary).message == "version 2: rows {'train': 1}, made {}, cost 0. 1 row is old."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --cron or --every"),
        (["--cron", "* * * * *", "--every", "5"], "either --cron or --every"),
        (["--cron", "every night"], "not a cron expression"),
        (["--every", "0"], "between 1 second"),
        (["--every", "5", "--grow", "train"], "SPLIT=ROWS"),
        (["--every", "5", "--grow", "trian=2"], "did you mean 'train'"),
    ],
)
def test_a_bad_schedule_exits_2(draft, arguments, message):
    result = run("schedule", draft.save(), "--out", draft.out, *arguments)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_a_scheduled_run_never_shrinks_a_split(project):
    project.build(train=5, test=3)
    file = load_spec(project.save(train=2, test=9, dev=1))
    for growth, sizes in (({}, [5, 9, 1]), ({"train": 2, "test": 2, "dev": 2}, [7, 9, 1])):
        assert [split.size for split in SpecBuild(file, project.out, growth=growth).plan().splits.values()] == sizes


def test_versions_are_listed_compared_and_pruned(project):
    project.build(train=3, test=1)
    project.build(remake="train", train=2)
    project.tts["model"] += "-next"
    project.build(remake="train", train=4)

    assert [(v["version"], v["splits"]["train"], v["current"]) for v in api.versions(project.out)] == [
        (1, 3, False),
        (2, 2, False),
        (3, 4, True),
    ]
    assert ["train", "2", "0", "0", "1"] in [
        line.split() for line in run("versions", project.out, "diff", 1, 2).stdout.splitlines()
    ]
    diff = api.versions(project.out, "diff", 2, 3)
    assert (diff["splits"]["train"]["changed"], diff["splits"]["train"]["added"]) == (2, 2)
    assert {change["key"] for change in diff["spec"]} == {"tts.speaker.model", "splits.train.size"}

    assert json.loads(run("versions", project.out, "prune", "--keep", 2, "--json").stdout) == {
        "removed": [1],
        "kept": [2, 3],
    }
    assert api.verify(project.out / "versions/2")["ok"]
    with pytest.raises(api.BadInput, match="no version 1; it has 2, 3"):
        api.versions(project.out, "diff", 1, 3)
    assert api.versions(project.out, "prune", keep=0) == {"removed": [2], "kept": [3]}
    assert api.verify(project.out)["ok"]
