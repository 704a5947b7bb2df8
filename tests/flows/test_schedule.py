"""Scheduled builds on a real Prefect server, and the versions that they leave."""

import json
import os
import re
import signal
import subprocess
import time
import urllib.request

import psutil
import pytest
from support.project import COMMAND, run

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.growth import grown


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
            request = urllib.request.Request(f"{url}/api/artifacts/filter", b"{}", {"Content-Type": "application/json"})
            with urllib.request.urlopen(request) as response:
                artifacts = json.load(response)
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
        assert [split.size for split in grown(file, project.out, growth).spec.splits.values()] == sizes


def test_versions_are_listed_compared_and_pruned(project):
    project.build(train=3, test=1)
    project.build(train=2)
    project.tts["model"] += "-next"
    project.build(train=4)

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
