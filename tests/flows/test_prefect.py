"""What a build shows in Prefect, and what it keeps out."""

import logging
import os
from pathlib import Path

import pytest
from support.cluster import wait_until
from support.prefect_api import find
from support.standin import Raw

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.planned import PlannedRequest
from tonewright.pipeline.planning import plan
from tonewright.pipeline.reuse.request import SpecBuild


def last_run(url):
    """The newest flow run, and functions that list its tasks, log messages and artifacts."""
    (run,) = find(url, "flow_runs", {"sort": "START_TIME_DESC", "limit": 1})
    its = {"flow_runs": {"id": {"any_": [run["id"]]}}}
    return (
        run,
        lambda: find(url, "task_runs", its),
        lambda: [log["message"] for log in find(url, "logs", {"logs": {"flow_run_id": {"any_": [run["id"]]}}})],
        lambda: {artifact["key"]: artifact for artifact in find(url, "artifacts", its)},
    )


def test_a_run_shows_its_dataset_steps_batches_log_and_progress(project, server, prefect_url, monkeypatch):
    from tonewright.flows.processes.executor import ProcessExecutor

    from prefect.context import FlowRunContext  # isort: skip  (tonewright.flows sets its environment)

    kept, poll = [], ProcessExecutor.poll
    monkeypatch.setattr(
        ProcessExecutor, "poll", lambda self: kept.append(len(FlowRunContext.get().run_results)) or poll(self)
    )
    server.on_chat = lambda *_: logging.getLogger("tonewright.llm").warning("100% from a plain thread")
    project.out = project.out.with_name("calls {v2}")
    project.build(train=9, test=1)

    run, tasks, logs, artifacts = last_run(prefect_url)
    assert (run["name"], run["state_type"]) == ("calls {v2}", "COMPLETED")
    batches = {f"{stage} {slots}" for stage in ("write", "speak") for slots in ("train 0-7", "train 8, test 0")}
    names = {"plan", "reuse", "write shards", "audit", "publish", *batches}
    wait_until(lambda: {task["name"] for task in tasks()} == names)
    wait_until(lambda: any(line.startswith("version 1: rows {'train': 9, 'test': 1}") for line in logs()))
    assert "100% from a plain thread" in logs()
    wait_until(lambda: "tonewright-progress" in artifacts())
    assert artifacts()["tonewright-progress"]["data"] == 100
    assert set(kept) == {0}  # Prefect holds nothing of a finished batch


def test_a_failed_run_gives_its_cause_and_no_key(project, server, prefect_url, monkeypatch):
    monkeypatch.setenv("WRITER_KEY", key := "sk-never-in-prefect")
    project.llm["api_key_env"] = "WRITER_KEY"
    server.on_chat = lambda *_: Raw(401, f"wrong key {key}".encode())
    with pytest.raises(api.StoppedShort):
        project.build()
    run, tasks, logs, artifacts = last_run(prefect_url)
    assert "answered 401" in run["state"]["message"]
    wait_until(lambda: any(line.startswith("Finished in state") for line in logs()))
    assert key not in str([run, tasks(), logs(), artifacts()])
    assert not list(Path(os.environ["PREFECT_HOME"]).glob("storage/*"))


def test_a_source_is_read_once_unless_another_build_has_published_since(project, tmp_path, monkeypatch):
    reads, read_rows = [], plan.read_rows
    monkeypatch.setattr(plan, "read_rows", lambda *arguments: reads.append(1) or read_rows(*arguments))
    (table := tmp_path / "queries.csv").write_text("text\nI lost my keys again this morning.\n")
    project.spec["splits"] = {"test": {"source": str(table)}}
    request = PlannedRequest(SpecBuild(load_spec(project.save()), project.out))
    before = request.plan()
    project.build()
    assert len(reads) == 2  # one for each
    assert request.plan() is not before
