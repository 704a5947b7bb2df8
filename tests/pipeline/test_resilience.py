"""A build survives refusing servers, cut replies, repeats and kills, and writes shards that others can read."""

import io
import json
import os
import shutil
import signal
import subprocess
import threading
import urllib.request
from contextlib import ExitStack

import pyarrow.parquet as pq
import pytest
import soundfile
from support import forked
from support.cluster import wait_until
from support.crashes import journal_texts
from support.project import COMMAND, NO_CALLS, Project, clips, turns
from support.standin import Raw, completion

from tonewright import api

LINE = "We can sit here for a while, and you can call me tonight."


def journalled(project, stage):
    return sum(text.count(f'"stage":"{stage}"') for text in journal_texts(project))


def test_a_server_that_refuses_json_schema_gets_it_in_the_prompt(project, server):
    replies = iter([completion("    "), completion({"dialog": []})])
    refusal = Raw(400, b'{"error": {"message": "This response_format type is unavailable now"}}')
    server.on_chat = lambda request, _: refusal if "json_schema" in request["response_format"] else next(replies, None)
    summary = project.build(train=1)

    requests = server.requests["llm"]
    assert [request["response_format"]["type"] for request in requests] == ["json_schema"] + ["json_object"] * 3
    schema = json.dumps(requests[0]["response_format"]["json_schema"]["schema"])
    assert all(
        request["messages"][-1]["content"].endswith(f"json of this schema: {schema}") for request in requests[1:]
    )
    assert (summary["splits"], summary["rejected"], journalled(project, "llm")) == ({"train": 1}, {}, 1)


def test_a_truncated_reply_is_not_journalled(project, server):
    def cut_short(request, reply):
        if request["max_tokens"] < 1000:  # once whole by luck, once with only its first turns
            whole = len(server.requests["llm"]) % 2
            return completion(reply if whole else dict(list(reply.items())[:2]), "length")

    server.on_chat = cut_short
    project.llm["max_tokens"], project.qc["attempts"] = 100, 1
    for _ in range(3):  # each run pays for one new attempt, and not for the earlier ones
        with pytest.raises(api.StoppedShort, match="raise `max_tokens`"):
            project.build(train=1)
        assert (server.calls(), journalled(project, "llm")) == (NO_CALLS | {"llm": 3}, 0)
    project.llm["max_tokens"] = 1000
    assert project.build()["splits"] == {"train": 1}
    assert server.calls()["llm"] == 1


def test_a_repeated_query_is_rejected_before_speech(project, server):
    server.on_chat = lambda request, reply: reply | {"query": LINE}
    project.qc["attempts"] = 1
    with pytest.raises(api.StoppedShort, match=r"train is 2 short of '\w+'. Rejected: duplicate 2") as stop:
        project.build(train=8)
    assert (stop.value.summary["splits"], stop.value.summary["rejected"]) == ({"train": 1}, {"duplicate": 7})
    assert server.calls() == {"llm": 8, "tts": 5, "asr": 5}
    assert not (project.out / "manifest.json").exists()


@pytest.mark.slow
def test_a_killed_build_resumes_without_repeating_calls(project, server):
    queries = [script["query"]["text"] for script in project.build("write", train=6)["scripts"]]
    released = threading.Event()
    server.on_speech = lambda request: request["input"] in queries[2:4] + queries[5:] and released.wait() and None
    process = forked.start(project)
    wait_until(lambda: journalled(project, "asr") == 15 and server.in_flight["tts"] == 3)  # items 0, 1 and 4
    process.kill()
    process.join()
    released.set()
    server.calls()

    assert forked.finish(project, forked.start(project, forked.die_in_mid_shard))[0] == -signal.SIGKILL
    assert server.calls() == {"llm": 0, "tts": 15, "asr": 15}
    assert [path.name for path in project.out.iterdir()] == [".work"]

    project.build()
    assert [row["query"]["text"] for row in project.rows()] == queries
    assert len({row["id"] for row in project.rows()}) == 6
    published = {path: path.stat().st_mtime_ns for path in project.out.rglob("*.*") if ".work" not in path.parts}
    project.build()
    assert {path: path.stat().st_mtime_ns for path in published} == published
    assert server.calls() == NO_CALLS


@pytest.mark.slow
def test_two_builds_share_a_prefect_home_and_outlive_their_server(server, prefect_url, tmp_path, request):
    from tonewright.flows.server import private_server

    """Two commands write 2,000 turns under one Prefect home. Both lose their server; one is killed, and resumes."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT")}
    environment["PREFECT_HOME"] = str(tmp_path / "prefect")
    theirs = ExitStack()
    request.addfinalizer(theirs.close)
    environment["PREFECT_API_URL"] = theirs.enter_context(private_server(full=False))
    environment["PREFECT_CLIENT_MAX_RETRIES"] = "0"  # or each call to it would take a minute to fail
    projects, processes, both_running = [], [], threading.Event()
    server.on_chat = lambda *_: both_running.wait() and None
    for name in ("finished", "killed"):
        (tmp_path / name).mkdir()
        projects.append(project := Project(tmp_path / name, server.url))
        project.llm["model"] = name
        command = [COMMAND, "build", project.save(train=200), "--out", project.out, "--until", "write", "--json"]
        with (project.folder / "log").open("w") as log:
            processes.append(subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log))
        request.addfinalizer(processes[-1].kill)
        wait_until(lambda: len({asked["model"] for asked in server.requests["llm"]}) == len(processes), 60)
    killed = projects[1]
    theirs.close()
    both_running.set()
    wait_until(lambda: journalled(killed, "llm") >= 50)
    processes[1].kill()
    outputs = [process.communicate(timeout=120)[0] for process in processes]

    assert (processes[0].returncode, json.loads(outputs[0])["splits"]) == (0, {"train": 200})
    assert not any(word in (p.folder / "log").read_text() for p in projects for word in ("Traceback", "locked"))

    shutil.rmtree(tmp_path / "prefect", ignore_errors=True)
    kept = journalled(killed, "llm")
    summary = killed.build("write")
    assert (summary["splits"], summary["reused"]["llm"]) == ({"train": 200}, kept)

    def find(kind, query):
        headers = {"Content-Type": "application/json"}
        asked = urllib.request.Request(f"{prefect_url}/{kind}/filter", json.dumps(query).encode(), headers)
        with urllib.request.urlopen(asked) as response:
            return json.load(response)

    runs = find("flow_runs", {"sort": "START_TIME_DESC", "limit": 50})
    (ours,) = (run["id"] for run in runs if run["parameters"].get("out") == str(killed.out))
    tasks = {"flow_runs": {"id": {"any_": [ours]}}, "task_runs": {"name": {"like_": "write train"}}}
    wait_until(lambda: len(find("task_runs", tasks)) >= 200 / 8, pause=0.5)
    assert len(find("task_runs", tasks)) <= 200 / 8 + sum(summary["rejected"].values())


def test_shards_hold_their_audio_and_can_be_moved(project, tmp_path):
    project.spec["storage"] = {"shard_mb": 2.0, "row_group_mb": 0.5}
    project.build(train=100)
    moved = (project.out / "data").rename(tmp_path / "elsewhere")
    shutil.rmtree(project.out)

    decoded = 0
    for file in map(pq.ParquetFile, moved.iterdir()):
        assert [field.name for field in file.schema_arrow.field("query_audio").type] == ["bytes", "path"]
        for group in range(file.num_row_groups):
            assert file.metadata.row_group(group).total_byte_size < 550_000
            for row in file.read_row_group(group).to_pylist():
                for turn, clip in zip(turns(row), clips(row), strict=True):
                    assert clip["path"].endswith(".flac") and "/" not in clip["path"]
                    samples, rate = soundfile.read(io.BytesIO(clip["bytes"]))
                    assert len(samples) / rate == pytest.approx(turn["duration"])
                    decoded += 1
    assert decoded == 500
