"""A build that cannot finish says why, keeps what was paid for, and leaves the last version whole."""

import errno
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support.project import COMMAND, NO_CALLS, closed_port_url, run
from support.standin import Raw

from tonewright import api
from tonewright.store.dataset import exclusive
from tonewright.store.shards import file_sha256


def assert_whole(project):
    for shard in project.manifest()["shards"]:
        assert file_sha256(project.out / shard["path"]) == shard["sha256"]
    card = json.loads((project.out / "README.md").read_text().split("configs: ")[1].splitlines()[0])
    assert all((project.out / path).exists() for split in card[0]["data_files"] for path in split["path"])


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


def test_publishing_can_break_at_every_step(project, server, monkeypatch):
    project.build(train=4, test=2)
    project.build(train=3)  # so that the builds below only rewrite shards
    server.calls()
    countdown = [0]

    def failing(operation):
        def wrapper(path, *arguments, **options):
            if project.out in path.parents and ".work" not in path.parts:
                countdown[0] -= 1
                if countdown[0] == 0:
                    raise OSError(errno.ENOSPC, "No space left on device")
            return operation(path, *arguments, **options)

        return wrapper

    for name in ("replace", "rename", "unlink", "mkdir"):
        monkeypatch.setattr(Path, name, failing(getattr(Path, name)))
    for step in range(1, 100):
        countdown[0] = step
        try:
            project.build(train=2)
            break
        except api.StoppedShort as stop:
            assert "No space left" in str(stop)
        assert_whole(project)
        assert len(project.rows()) in (4, 5)
        project.build(train=2)
        assert {f"data/{p.name}" for p in project.out.glob("data/*")} == {
            s["path"] for s in project.manifest()["shards"]
        }
        project.build(train=3)
    assert 10 < step < 99
    assert server.calls() == NO_CALLS


def test_a_second_build_in_one_folder_is_refused(project):
    with exclusive(project.out):
        result = run("build", project.save(), "--out", project.out)
    assert (result.returncode, "Another build is running" in result.stderr) == (2, True)


def test_a_folder_of_other_files_is_not_overwritten(draft):
    draft.out.mkdir()
    (draft.out / "README.md").write_text("mine")
    with pytest.raises(api.BadInput, match=r"would overwrite its README\.md"):
        draft.build()
    assert [path.name for path in draft.out.iterdir()] == ["README.md"]


def start_and_interrupt(project, server, requests, how, **options):
    """Signal a build once the server has had so many requests; give its exit status and child processes."""
    command = [COMMAND, "build", str(project.save()), "--out", str(project.out)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, **options) as process:
        deadline = time.monotonic() + 180
        while sum(map(len, list(server.requests.values()))) < requests and process.poll() is None:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.send_signal(how)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    return process.returncode, children


@pytest.mark.slow
def test_kill_9_repeats_only_what_was_in_flight(project, server, tmp_path):
    for settings in (project.llm, project.tts, project.qc["asr"]):
        settings["concurrency"] = 2
    project.build(train=24)
    expected, needed = project.rows(), server.calls()
    project.out = tmp_path / "killed"
    server.delay.update(llm=0.02, tts=0.01)

    total = sum(needed.values())
    moments = sorted(random.Random(1).sample(range(1, total), 4))
    for moment in moments:
        assert start_and_interrupt(project, server, moment, signal.SIGKILL)[0] == -signal.SIGKILL
    project.build()
    assert project.rows() == expected
    assert all(count <= needed[stage] + 2 * len(moments) for stage, count in server.calls().items())


@pytest.mark.slow
def test_ctrl_c_keeps_even_the_requests_in_flight(project, server):
    project.save(train=16)
    server.delay.update(llm=0.3, tts=0.05)
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    assert start_and_interrupt(project, server, 30, signal.SIGINT, preexec_fn=restore)[0] == 130
    project.build()
    assert server.calls() == {"llm": 16, "tts": 80, "asr": 80}


@pytest.mark.slow
def test_the_private_prefect_server_dies_with_a_killed_build(draft, server, tmp_path):
    server.delay["llm"] = 1
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT")}
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    _, children = start_and_interrupt(draft, server, 1, signal.SIGKILL, env=environment)
    assert len(children) == 1
    _, alive = psutil.wait_procs(children, timeout=5)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
