"""Builds that use worker processes on one machine."""

import os
import signal
import subprocess
import threading
import time

import psutil
import pytest
from support.cluster import wait_until
from support.crashes import journal_texts
from support.project import COMMAND
from support.standin import Raw

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.flows.processes import executor
from tonewright.flows.processes.executor import Look, ProcessExecutor, needs_no_local_model, workers_wanted
from tonewright.flows.processes.handle import WorkerHandle
from tonewright.pipeline.planning.plan import make_plan
from tonewright.pipeline.stages.context import Stage


@pytest.fixture
def spread(project, monkeypatch):
    """A project whose every batch goes to one of two workers. A real build would not wait for them to start."""
    run = ProcessExecutor.run

    def run_once_started(self, stage, drafts):
        self._is_movable.setdefault(stage.name, True)
        wait_until(lambda: sum(worker.is_ready or worker.is_gone for worker in self.workers) == 2, 60)
        return run(self, stage, drafts)

    monkeypatch.setattr(ProcessExecutor, "run", run_once_started)
    project.spec["engine"] = {"processes": 2}
    return project


def workers_of(pid=None):
    children = psutil.Process(pid).children()
    return [each for each in children if each.status() != "zombie" and "processes.worker" in " ".join(each.cmdline())]


@pytest.mark.parametrize(
    ("cpu", "rows_left", "workers", "cores", "wanted"),
    [
        pytest.param(3, 10_000, 0, 8, 2, id="busy and long"),
        pytest.param(3, 100, 0, 8, 0, id="nearly done"),
        pytest.param(1, 10_000, 0, 8, 0, id="waiting for servers"),
        pytest.param(3, 10_000, 0, 1, 0, id="one core"),
        pytest.param(12, 10_000, 4, 6, 6, id="busy workers"),
        pytest.param(6, 10_000, 4, 8, 4, id="enough workers"),
    ],
)
def test_workers_are_added_only_where_they_help(cpu, rows_left, workers, cores, wanted):
    assert workers_wanted(Look(0, 0, 0), Look(3, cpu, 100), rows_left, workers, cores) == wanted


@pytest.mark.parametrize(("seconds_worth_it", "workers"), [(0, 2), (3600, 0)])
def test_by_default_a_build_starts_workers_once_it_is_worth_it(project, monkeypatch, seconds_worth_it, workers):
    for name, value in {"_BUSY": 0, "_SECONDS_BETWEEN_LOOKS": 0, "_WORTH_STARTING": seconds_worth_it}.items():
        monkeypatch.setattr(executor, name, value)
    monkeypatch.setattr(ProcessExecutor, "_cores", 2)
    closed, close = [], WorkerHandle.close
    monkeypatch.setattr(WorkerHandle, "close", lambda worker: closed.append(close(worker)))
    assert project.build("write", train=40)["splits"] == {"train": 40}
    assert (len(closed), workers_of()) == (workers, [])


def test_a_stage_with_a_local_model_stays_in_the_builds_process(draft):
    def movable():
        plan = make_plan(load_spec(draft.save()))
        return [name for name in ("write", "speak") if needs_no_local_model(plan, Stage(name, None))]

    assert movable() == ["write", "speak"]
    draft.qc["emotion"] = "embedded"
    assert movable() == ["write"]
    draft.qc["judge"] = "embedded"
    assert movable() == []


@pytest.mark.slow
def test_workers_make_the_same_rows_within_the_limits_of_one_build(spread, server, monkeypatch):
    spread.llm.update(concurrency=3, price={"input": 2.0}, requests_per_minute=1200)
    spread.tts.update(concurrency=2, price=15.0)
    server.delay.update(llm=0.2, tts=0.01)
    asked = []
    server.on_chat = lambda *_: asked.append(time.monotonic())
    server.on_speech = lambda request: "quite other words than those" if "garden and" in request["input"] else None
    summary, rows, calls = spread.build(train=16), spread.rows(), server.calls()
    assert (server.most_in_flight["llm"], server.most_in_flight["tts"]) == (3, 2)
    assert max(asked) - min(asked) >= 15 * 0.05
    assert workers_of() == []

    monkeypatch.undo()
    del spread.spec["engine"]
    assert spread.build()["version"] == 1  # the number of processes is no part of the dataset
    spread.out = spread.out.with_name("alone")
    assert (spread.build(), spread.rows(), server.calls()) == (summary, rows, calls)


@pytest.mark.slow
def test_the_cost_limit_and_a_fatal_error_stop_every_worker(spread, server):
    spread.llm.update(concurrency=2, price={"input": 10_000.0})  # 1 a request
    spread.spec["limits"] = {"cost": 5}
    with pytest.raises(api.StoppedShort, match=r"^This run has reached its `limits\.cost`") as stop:
        spread.build("write", train=32)
    assert stop.value.summary["cost"] == server.calls()["llm"] in (5, 6)
    server.on_chat = lambda *_: Raw(402)
    with pytest.raises(api.StoppedShort, match="Top up the account"):
        spread.build("write")
    assert server.calls()["llm"] <= 2


@pytest.mark.slow
def test_a_workers_death_costs_only_its_requests_in_flight(spread, server, caplog):
    spread.llm["concurrency"], once = 2, threading.Lock()

    def kill_them(*_):
        if len(server.requests["llm"]) >= 6 and once.acquire(blocking=False):
            for worker in workers_of():
                worker.kill()

    server.on_chat = kill_them
    assert spread.build("write", train=16)["splits"] == {"train": 16}
    assert 16 < server.calls()["llm"] <= 18
    assert "A worker process died" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(("how", "repeated"), [(signal.SIGINT, 0), (signal.SIGKILL, 2)], ids=["Ctrl-C", "kill -9"])
def test_a_signal_leaves_no_worker_and_loses_no_finished_request(project, server, how, repeated):
    project.spec["engine"], project.llm["concurrency"] = {"processes": 2}, 2
    held = threading.Event()  # until the workers have started, and so get the batches after the first ones
    server.on_chat = lambda *_: held.wait() and time.sleep(0.02)
    command = [COMMAND, "build", project.save(train=300), "--out", project.out, "--until", "write"]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            workers = wait_until(lambda: len(found := workers_of(process.pid)) == 2 and found, 60)
            wait_until(lambda: all(each.status() == "sleeping" and each.cpu_times().user > 0.3 for each in workers))
            held.set()
            wait_until(lambda: sum('"stage":"llm"' in text for text in journal_texts(project)) > 1, 60)
            os.killpg(process.pid, how)
            process.wait(60)
        finally:
            held.set()
            process.kill()
    assert all(left.status() == "zombie" for left in psutil.wait_procs(workers, timeout=5)[1])
    assert len(server.requests["llm"]) < 300
    del project.spec["engine"]
    server.on_chat = lambda *_: None
    summary = project.build("write")
    assert server.calls()["llm"] - (300 + sum(summary["rejected"].values())) in range(repeated + 1)
