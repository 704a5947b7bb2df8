"""Builds on a real Dask scheduler with worker processes."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from support import counted
from support.cluster import Cluster, wait_until
from support.crashes import journal_texts
from support.project import COMMAND, NO_CALLS, closed_port_url
from support.standin import Raw

from tonewright import api

pytestmark = pytest.mark.slow
KEY = "sk-only-the-workers-have-this"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    counted.install(folder := tmp_path_factory.mktemp("cluster"))
    paths = [folder, Path(__file__).parents[1], *filter(None, [os.environ.get("PYTHONPATH")])]
    started = Cluster(folder, WRITER_KEY=KEY, PYTHONPATH=os.pathsep.join(map(str, paths)))
    try:
        yield started
    finally:
        started.close()


@pytest.fixture
def spread(project, cluster):
    cluster.keep_workers(plain=[], gpu=["--resources", "GPU=2"])
    project.spec["engine"] = {"kind": "dask", "address": cluster.address}
    return project


def on_one_machine(project, server, **sizes):
    """The summary and rows of the same spec, built here."""
    engine, out = project.spec.pop("engine"), project.out
    project.out = out.with_name("local")
    summary, rows = project.build(**sizes), project.rows()
    project.spec["engine"], project.out = engine, out
    server.most_in_flight.clear()
    return summary, rows, server.calls()


def writers(project, stage):
    """How many processes have journalled results of a stage."""
    return sum(f'"stage":"{stage}"' in text for text in journal_texts(project))


def runs_left(cluster):
    """Coordinators on the scheduler, and stage contexts on the workers."""

    def contexts():
        from tonewright.flows.dask import worker

        return len(worker._contexts)

    plugins = cluster.client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.plugins))
    return sum(name.startswith("tonewright") for name in plugins) + sum(cluster.client.run(contexts).values())


def test_a_cluster_makes_the_same_rows_and_counts_within_one_concurrency(spread, server, cluster):
    spread.llm.update(concurrency=3, price={"input": 2.0})
    spread.tts.update(concurrency=1, price=15.0)
    spread.spec["splits"]["test"] = {"held_out": ["voice"]}
    spread.spec["recipe"] = [{"kind": "graded", "share": 0.8}, {"kind": "trajectory", "exchanges": 2}]
    server.on_speech = lambda request: "quite other words than those" if "garden and" in request["input"] else None
    summary, rows, calls = on_one_machine(spread, server, train=20, test=6)
    assert summary["rejected"]

    server.delay.update(llm=0.1, tts=0.005)
    assert spread.build() == summary
    assert (spread.rows(), server.calls()) == (rows, calls)
    assert (server.most_in_flight["llm"], server.most_in_flight["tts"]) == (3, 1)
    assert writers(spread, "llm") == 2, cluster.log()
    wait_until(lambda: not runs_left(cluster))

    (spread.out / "manifest.json").unlink()
    for path in [*spread.out.glob("data/*"), *spread.out.glob("rejects/*")]:
        path.unlink()
    assert spread.build()["reused"]["llm"] == calls["llm"]
    assert server.calls() == NO_CALLS
    assert "No handler" not in cluster.log()


def test_back_ends_at_one_endpoint_share_its_limit_across_workers(spread, server):
    spread.llm["concurrency"] = 2
    spread.spec["llms"]["again"] = spread.llm | {"temperature": 0.5, "concurrency": 8}
    server.delay["llm"] = 0.05
    spread.build("write", train=24)
    assert (server.most_in_flight["llm"], writers(spread, "llm")) == (2, 2)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the deadlock is Python 3.11's")
def test_a_build_stops_dasks_sampling_even_on_a_worker_that_joins_late(spread, server, cluster):
    def samples(dask_worker):
        return sum(each["count"] for _, each in [*dask_worker.profile_history, (0, dask_worker.profile_recent)])

    spread.spec["engine"] |= {"resources": {"speak": {"LATE": 1}}, "timeout": 240}
    joining = threading.Thread(target=cluster.keep_workers, kwargs={"late": ["--resources", "LATE=1"]})
    requests = itertools.count()
    server.on_chat = lambda *_: None if next(requests) else joining.start()
    try:
        assert spread.build(train=2)["made"]["tts"] == 10
        before = cluster.client.run(samples)
        cluster.client.gather([cluster.client.submit(time.sleep, 0.3, workers=[each], pure=False) for each in before])
        assert (len(before), cluster.client.run(samples)) == (3, before)
    finally:
        joining.join()
        cluster.kill(cluster.workers["late"].pid)
        wait_until(lambda: len(cluster.client.nthreads()) < 3)


def test_resources_place_a_stage_and_neither_keys_nor_audio_cross_the_scheduler(spread, server, cluster, monkeypatch):
    def listen_in():
        from distributed.comm import tcp

        tcp.heard, tcp.unheard = [], tcp.from_frames

        async def from_frames(frames, **options):
            tcp.heard += map(bytes, frames)
            return await tcp.unheard(frames, **options)

        tcp.from_frames = from_frames

    def heard():
        from distributed.comm import tcp

        tcp.from_frames = tcp.unheard
        return b"".join(tcp.heard)

    monkeypatch.setenv("WRITER_KEY", KEY)
    spread.llm["api_key_env"] = "WRITER_KEY"
    spread.spec["engine"]["resources"] = {"speak": {"GPU": 1}}
    from prefect.settings import PREFECT_API_KEY, temporary_settings

    cluster.client.run_on_scheduler(listen_in)
    spread.build(train=16)
    assert writers(spread, "tts") == 1
    server.on_chat = lambda request, reply: Raw(401, f"wrong key {KEY}".encode())
    with temporary_settings({PREFECT_API_KEY: "pnu_prefects_own_key"}), pytest.raises(api.StoppedShort, match="401"):
        spread.build(train=17)
    traffic = cluster.client.run_on_scheduler(heard)
    assert f"Bearer {KEY}" in server.keys_seen
    assert spread.rows()[0]["query"]["text"].encode() in traffic
    assert [secret for secret in (KEY.encode(), b"pnu_prefects", b"fLaC", b"RIFF") if secret in traffic] == []
    assert KEY not in cluster.log()


def test_the_cost_limit_is_for_all_workers_together(spread, server):
    spread.llm.update(price={"input": 10_000}, concurrency=2)  # 1.0 a request
    spread.spec["limits"] = {"cost": 12}
    server.delay["llm"] = 0.05
    with pytest.raises(api.StoppedShort, match=r"limits\.cost") as stop:
        spread.build("write", train=64)
    assert 12 <= server.calls()["llm"] == stop.value.summary["cost"] == stop.value.summary["made"]["llm"] <= 13


def test_the_pace_is_for_all_workers_together(spread, server):
    spread.llm.update(requests_per_minute=600, concurrency=16)
    moments = []
    server.on_chat = lambda *_: moments.append(time.monotonic())
    spread.build("write", train=24)
    assert moments[-1] - moments[0] > 1.7  # 23 gaps of 0.1 s; with a pace each, a worker has at most 15
    assert writers(spread, "llm") > 1


def test_a_worker_loads_a_model_once_and_frees_it_with_the_run(spread, cluster, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(cluster.folder)
    (notes := tmp_path / "model").mkdir()
    spread.qc["emotion"] = {"kind": "counted", "model": str(notes)}
    assert spread.build(train=24)["made"]["emotion"] == 120  # three batches, on two workers
    wait_until(lambda: not runs_left(cluster) and all("freed" in path.read_text() for path in notes.iterdir()))
    assert {path.read_text() for path in notes.iterdir()} == {"loaded\nfreed\n"}
    assert {int(path.name) for path in notes.iterdir()} <= {worker.pid for worker in cluster.workers.values()}


def test_a_fatal_answer_to_one_worker_stops_them_all(spread, server):
    spread.llm["concurrency"] = 2
    server.delay["llm"] = 0.05
    answers = iter([None] * 10 + [Raw(402, b"no balance")])
    stopped = threading.Event()

    def answer(request, reply):
        if stopped.is_set():
            time.sleep(1)
        if refusal := next(answers, None):
            stopped.set()
        return refusal

    server.on_chat = answer
    with pytest.raises(api.StoppedShort, match=r"On the worker tcp://.* answered 402: no balance") as stop:
        spread.build(train=500)
    assert stop.value.summary["made"]["llm"] + 1 == server.calls()["llm"] < 20


def test_a_request_that_fails_while_its_worker_is_cut_off_is_repeated_and_stops_nothing(spread, server, cluster):
    def fail_in_an_outage(*_):
        server.on_chat = lambda *_: None
        cluster.scheduler.send_signal(signal.SIGSTOP)
        threading.Timer(5.5, cluster.scheduler.send_signal, [signal.SIGCONT]).start()
        return Raw(404)  # at any other time this ends the run

    server.on_chat = fail_in_an_outage
    assert spread.build("write", train=1)["made"]["llm"] == 1
    first, second = server.requests["llm"]
    assert first == second


def test_a_resplit_runs_on_the_cluster_too(spread, server, tmp_path):
    spread.spec["tts"]["other"] = spread.tts | {"model": "cosyvoice3"}
    spread.spec["splits"] = {name: {"size": 2, "tts": "speaker"} for name in ("train", "test")}
    spread.build()
    summary = api.resplit(spread.out, "test", tmp_path / "new", tts="other")
    assert (summary["made"]["llm"], summary["made"]["tts"]) == (0, 10)
    assert (tmp_path / "new/.work/cluster-run").exists()
    assert api.verify(tmp_path / "new")["ok"]


def test_a_worker_numbers_the_back_ends_as_the_driver_does_when_an_imported_split_is_copied(project, tmp_path):
    from tonewright.flows.job import Job
    from tonewright.pipeline.planning.resplit import plan_resplit

    (table := tmp_path / "queries.csv").write_text("text\nI lost my keys again this morning.\n")
    project.spec["tts"]["other"] = project.tts | {"model": "cosyvoice3"}
    project.spec["splits"] = {"train": {"size": 1, "tts": "speaker"}, "test": {"source": str(table), "tts": "speaker"}}
    project.build()
    ours = plan_resplit(project.out, tmp_path / "new", "train", None, "other", None, []).plan
    theirs = Job.announce("run", tmp_path / "new/.work", ours).plan()
    assert [each.name for each in theirs.in_use] == [each.name for each in ours.in_use]
    assert "speaker" in [each.name for each in theirs.in_use]


def test_a_killed_driver_frees_the_cluster_and_a_rerun_goes_on(spread, server, cluster):
    spread.llm["concurrency"] = 2
    server.delay["llm"] = 0.1
    command = [COMMAND, "build", spread.save(train=40), "--out", spread.out, "--until", "write"]
    with subprocess.Popen(command) as driver:
        wait_until(lambda: len(server.requests["llm"]) >= 4)
        driver.send_signal(signal.SIGKILL)
    wait_until(lambda: not runs_left(cluster))
    assert len(server.requests["llm"]) < 40
    server.delay.clear()
    spread.build("write")
    assert server.calls()["llm"] == 40


def test_a_worker_that_lacks_a_key_or_sees_other_files_is_named(spread, server, tmp_path, monkeypatch):
    from tonewright.flows import job

    monkeypatch.setenv("ONLY_HERE", "sk-driver")
    spread.llm["api_key_env"] = "ONLY_HERE"
    with pytest.raises(api.BadInput, match=r"On the worker tcp://.*ONLY_HERE, holds no key"):
        spread.build()
    monkeypatch.setattr(job, "__version__", "0.0.0")
    with pytest.raises(api.BadInput, match="Its version of Tonewright differs"):
        spread.build()
    monkeypatch.setattr(job, "_MARK", "seen-only-by-the-driver")
    with pytest.raises(api.BadInput, match="Mount that folder at the same path"):
        spread.build()
    assert server.calls() == NO_CALLS


def test_a_missing_worker_scheduler_or_extra_is_named(spread, monkeypatch):
    spread.spec["engine"] |= {"resources": {"write": {"TPU": 1}}, "timeout": 5}
    with pytest.raises(api.StoppedShort, match="no worker with TPU=1 for the write stage"):
        spread.build()
    spread.spec["engine"] |= {"address": closed_port_url().removesuffix("/v1").replace("http", "tcp"), "timeout": 0.2}
    with pytest.raises(api.StoppedShort, match="Cannot reach the Dask scheduler"):
        spread.build()
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.BadInput, match=r"pip install 'tonewright\[dask\]'"):
        spread.build()


def test_a_killed_workers_results_are_not_paid_for_again(spread, server, cluster):
    for settings in (spread.llm, spread.tts, spread.qc["asr"]):
        settings["concurrency"] = 2
    summary, rows, calls = on_one_machine(spread, server, train=16)
    clips = itertools.count()

    def kill_a_worker_in_mid_batch(request):
        if next(clips) == 30:
            tasks = cluster.client.processing()
            busy = next(address for address in tasks if any(key.startswith("speak") for key in tasks[address]))
            cluster.kill(cluster.client.run(os.getpid, workers=[busy])[busy])

    server.on_speech = kill_a_worker_in_mid_batch
    made = spread.build()["made"]
    assert len(cluster.client.nthreads()) == 1
    assert spread.rows() == rows
    assert all(calls[stage] <= count <= calls[stage] + 2 for stage, count in server.calls().items())
    assert all(count - 2 <= made[stage] <= count for stage, count in summary["made"].items())


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ({"kind": "dask"}, "engine.address: `kind: dask` needs"),
        ({"kind": "dask", "address": "tcp://me:secret@head:8786"}, "engine.address: must be"),
        ({"address": "head:8786"}, "engine.address: is only for"),
        ({"kind": "dask", "address": "head:8786", "resources": {"tts": {"GPU": 1}}}, "'write' or 'speak'"),
    ],
)
def test_a_bad_engine_is_refused(draft, engine, message):
    draft.spec["engine"] = engine
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save())
