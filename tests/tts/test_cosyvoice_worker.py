"""The CosyVoice worker over real HTTP, in front of a stand-in for upstream's package."""

import ast
import base64
import http.client
import io
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from support.cosyvoice_rig import line, running_rig
from support.cosyvoice_standin import MARKER, RATE, Worker, model_folder, write_checkout
from support.project import COMMAND, run
from support.standin import hear, tone, wav

from tonewright import api
from tonewright.tts.cosyvoice.cosyvoice_worker import CannotStart, Server

rig = pytest.fixture(running_rig)

SYSTEM = "You are a helpful assistant."


def reference(seconds=2, rate=16_000):
    return base64.b64encode(wav(tone("", seconds, rate=rate), rate)).decode()


def send(worker, method="POST", route="/speak", headers=(), body=None, **fields):
    body = body or json.dumps({"text": "Hello there.", "seed": 1, "reference": reference()} | fields)
    connection = http.client.HTTPConnection("127.0.0.1", worker.port)
    connection.request(method, route, body, {"Content-Type": "application/json"} | dict(headers))
    with connection.getresponse() as reply:
        return reply.status, reply.read()


@pytest.mark.parametrize(
    ("version", "fields", "mode", "prompt"),
    [
        (2, {"transcript": "Good morning."}, "zero_shot", "Good morning."),
        (2, {"instruction": "用开心的语气说"}, "instruct2", f"用开心的语气说{MARKER}"),
        (2, {}, "cross_lingual", ""),
        (3, {"transcript": "Good morning."}, "zero_shot", f"{SYSTEM}{MARKER}Good morning."),
        (3, {"instruction": "请开心地说。"}, "instruct2", f"{SYSTEM} 请开心地说。{MARKER}"),
        (3, {}, "instruct2", f"{SYSTEM}{MARKER}"),
    ],
)
def test_each_version_gets_its_own_framing(rig, version, fields, mode, prompt):
    worker = rig.start(version)
    status, audio = send(worker, seed=77, speed=0.9, **fields)
    assert (status, hear(audio)) == (200, "Hello there.")
    (call,) = worker.model.calls
    assert (call.mode, call.prompt, call.text, call.seed, call.speed) == (mode, prompt, "Hello there.", 77, 0.9)


def test_info_tells_weights_apart_whatever_their_folder_is_called(rig):
    one, same, other = (json.loads(send(rig.start(weights=weights), "GET", "/info")[1]) for weights in "aab")
    assert (one["model"], one["version"], one["sample_rate"]) == ("model-0", 3, 24_000)
    assert one["revision"] == same["revision"] != other["revision"]


def test_a_worker_with_no_gpu_says_so(rig, caplog):
    assert json.loads(send(rig.start(), "GET", "/info")[1])["device"] == "cpu"
    assert "runs on the CPU" in caplog.text


def test_every_segment_is_joined_sample_for_sample(rig):
    worker, samples = rig.start(), tone("anything", 3, rate=RATE)
    worker.model.on_speech = lambda call: samples
    heard, rate = soundfile.read(io.BytesIO(send(worker, text="One more sentence. " * 20)[1]), dtype="int16")
    assert rate == RATE
    assert np.array_equal(heard, samples)


def test_requests_take_turns_because_the_seed_is_the_whole_process_s(rig):
    worker = rig.start()
    slots = worker.server.synthesiser._slots
    worker.model.on_speech = lambda call: f"seed {call.seed} alone {not slots.acquire(blocking=False)}"
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda seed: send(worker, seed=seed)[1], range(8)))
    assert list(map(hear, replies)) == [f"seed {seed} alone True" for seed in range(8)]


@pytest.mark.parametrize("version", [2, 3])
def test_with_vllm_requests_run_at_once_and_one_that_fails_fails_alone(rig, version):
    worker, together = rig.start(version, gpu=True, vllm=True), threading.Barrier(16, timeout=60)
    worker.model.tokens_before_a_crash = tone("half a clip", rate=RATE)

    def speak(call):
        together.wait()
        if call.text == "Line 3.":
            raise MemoryError("CUDA out of memory")

    worker.model.on_speech = speak
    with ThreadPoolExecutor(16) as threads:
        replies = dict(enumerate(threads.map(lambda n: send(worker, text=f"Line {n}."), range(16))))
    assert replies.pop(3)[0] == 500
    assert {n: hear(audio) for n, (_, audio) in replies.items()} == {n: f"Line {n}." for n in replies}


@pytest.mark.parametrize(
    ("mode", "seed", "accelerators", "warns"),
    [
        ({}, 7, None, False),
        ({"tensorrt": True}, 7, ["tensorrt"], False),
        ({"concurrency": 3}, None, None, True),
        ({"vllm": True, "tensorrt": True, "concurrency": 1}, None, ["vllm", "tensorrt"], False),
    ],
)
def test_a_clip_records_its_seed_only_if_it_was_used_and_no_mode_changes_the_key(
    rig, caplog, mode, seed, accelerators, warns
):
    worker, plain = rig.start(gpu=True, **mode), rig.start()
    engine = rig.engine(base_url=worker.url)
    speech = engine.speak(line(seed=7))
    assert (speech.seed, worker.model.calls[0].seed, speech.controls.get("accelerators")) == (seed, seed, accelerators)
    assert engine.fingerprint == rig.engine(base_url=plain.url).fingerprint
    assert ("Set `concurrency: 6`" in caplog.text) == warns


def test_a_segment_that_tensorrt_fails_on_does_not_hang_the_next(rig):
    worker = rig.start(gpu=True, tensorrt=True)
    worker.model.on_speech = lambda call: np.zeros(61 * RATE) if call.text == "Long." else None
    assert [send(worker, text=text)[0] for text in ("Long.", "Short.", "Short.")] == [500, 200, 200]
    assert worker.model.model.flow.decoder.estimator.pool.qsize() == 1


def test_a_fast_mode_is_never_dropped_in_silence_nor_run_on_other_weights(rig, tmp_path):
    for option in ("vllm", "tensorrt"):
        with pytest.raises(CannotStart, match=f"--{option} needs a GPU"):
            rig.start(2, **{option: True})
    for _ in range(2):
        Worker(tmp_path / "model", gpu=True, vllm=True).close()
    with pytest.raises(CannotStart, match="converted from other weights"):
        Worker(tmp_path / "model", weights="tuned", gpu=True, vllm=True)


@pytest.mark.parametrize("so_far", [None, tone("half a clip", rate=RATE)], ids=["at once", "part way"])
def test_an_error_in_the_model_s_thread_is_the_reply_and_never_half_a_clip(rig, so_far):
    worker = rig.start()
    worker.model.tokens_before_a_crash = so_far

    def crash(call):
        raise MemoryError("CUDA out of memory")

    worker.model.on_speech = crash
    status, body = send(worker)
    assert (status, json.loads(body)) == (500, {"error": "CosyVoice failed with MemoryError: CUDA out of memory"})
    worker.model.on_speech = lambda call: None
    assert send(worker)[0] == 200


@pytest.mark.parametrize(("samples", "cause"), [(np.zeros(0), "no audio"), (np.full(9, np.nan), "not numbers")])
def test_no_usable_audio_is_an_error(rig, samples, cause):
    worker = rig.start()
    worker.model.on_speech = lambda call: samples
    status, body = send(worker)
    assert status == 500
    assert cause in body.decode()


def test_bad_requests_are_refused_before_the_model(rig):
    worker = rig.start()
    for request, status, cause in [
        ({"body": "[1]"}, 400, "JSON object"),
        ({"body": "{"}, 400, "JSON object"),
        ({"text": " ... [sigh]"}, 400, "nothing to pronounce"),
        ({"text": 5}, 400, "`text` must be text"),
        ({"text": "Plan [B] then."}, 400, "[B]"),
        ({"instruction": f"Be sad.{MARKER}"}, 400, "`instruction` holds"),
        ({"instruction": "softly " * 20}, 400, "at most 80"),
        ({"instruction": "Be sad.", "transcript": "Hello."}, 400, "not both"),
        ({"seed": -1}, 400, "`seed`"),
        ({"speed": float("nan")}, 400, "`speed`"),
        ({"reference": "/a/path.wav"}, 400, "base64"),
        ({"reference": "AAAA"}, 400, "not a 16-bit WAV"),
        ({"reference": reference(rate=8000)}, 400, "8000 Hz"),
        ({"reference": reference(seconds=31)}, 400, "31.0 s"),
        ({"headers": {"Content-Length": "9000000"}, "body": "{}"}, 413, "8 MB"),
        ({"headers": {"Content-Length": "-1"}, "body": "{}"}, 411, "Content-Length"),
        ({"headers": {"Content-Type": "text/plain"}}, 415, "application/json"),
        ({"route": "/inference_instruct2"}, 404, "POST /speak"),
    ]:
        answered, body = send(worker, **request)
        assert (answered, cause in json.loads(body)["error"]) == (status, True), body
    assert worker.model.calls == []


def test_a_line_that_would_crash_the_splitter_is_spoken(rig):
    assert hear(send(rig.start(), text='..."Fine," she said.')[1]) == '"Fine," she said.'


def test_a_key_guards_every_route(rig, monkeypatch):
    monkeypatch.setenv("WORKER_KEY", "s3cret")
    worker = rig.start(api_key_env="WORKER_KEY")
    for key, status in (("s3cret", 200), ("wrong", 401), ("", 401), ("é", 401)):
        headers = {"Authorization": f"Bearer {key}"}
        assert send(worker, headers=headers)[0] == send(worker, "GET", "/info", headers)[0] == status


def test_the_printed_file_needs_only_python_3_10_and_numpy():
    source = run("worker", "cosyvoice").stdout
    assert source == api.worker("cosyvoice")["source"]
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 10))))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {"numpy"}


def test_the_command_serves_on_loopback_and_takes_the_worker_down_with_it(rig, tmp_path):
    model = model_folder(tmp_path / "a model", 3)
    command = [COMMAND, "worker", "cosyvoice", "--model-dir", model, "--python", sys.executable, "--port", "0"]
    options = {"cwd": write_checkout(tmp_path / "clone"), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--json"], text=True, **options) as process:
        try:
            url = next(text for text in process.stderr if text.startswith("Serving CosyVoice3")).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert hear(rig.engine(base_url=url).speak(line()).clip.encode()) == "I got the letter."
        finally:
            os.kill(process.pid, signal.SIGTERM)
        assert json.loads(process.stdout.read()) == {"served": str(model)}
    assert process.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(url.rsplit(":", 1)[1])))


def test_of_two_workers_that_load_at_once_on_one_port_the_second_says_so():
    with Server("127.0.0.1", 0, None) as first, pytest.raises(CannotStart, match="Change --host or --port"):
        second = Server("127.0.0.1", first.server_port, None)
        first.open_with(None)
        second.open_with(None)


def test_a_worker_that_cannot_start_says_why(rig, tmp_path, capfd):
    usual = {"model_dir": model_folder(tmp_path / "model", 3), "python": sys.executable, "port": 0}
    for change, cause in [
        ({"model_dir": "FunAudioLLM/CosyVoice2-0.5B"}, "has no cosyvoice2.yaml"),
        ({"model_dir": model_folder(tmp_path / "old", "")}, "holds the first CosyVoice"),
        ({"checkout": tmp_path}, "cannot import CosyVoice"),
        ({"checkout": write_checkout(tmp_path / "clone"), "vllm": True}, "--vllm needs vLLM"),
        ({"concurrency": 0}, "--concurrency must be"),
        ({"port": rig.start().port}, "Cannot listen"),
        ({"api_key_env": "UNSET_WORKER_KEY"}, "holds no key"),
        ({"python": tmp_path / "python"}, "Cannot find the program"),
        ({"model_dir": None}, "Give --model-dir"),
    ]:
        with pytest.raises(api.BadInput) as error:
            api.worker("cosyvoice", **usual | change)
        said = capfd.readouterr().err + str(error.value)
        assert cause in said
        assert "Traceback" not in said
