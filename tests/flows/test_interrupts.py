"""Ctrl-C and SIGTERM wait for what is paid for, and not for a local model."""

import os
import signal
import threading
import time
from functools import partial

import psutil
import pytest
from support import forked
from support.cluster import wait_until
from support.tiny_llm import write_tiny_llm

from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan
from tonewright.schemas.base import seed_from

pytestmark = pytest.mark.slow
either_signal = pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])


def ended_by(how, project, process):
    return forked.finish(project, process)[0] in (128 + how, -how)


def allow_for_tidying(seconds):
    from tonewright.flows import interrupts

    pytest.MonkeyPatch().setattr(interrupts, "_SECONDS_TO_CLEAN_UP", seconds)  # raises if the name has changed


def mark_each_chat(mark):
    from tonewright.llm.chat import ChatClient

    complete = ChatClient.complete
    ChatClient.complete = lambda *arguments: mark.touch() or complete(*arguments)


def listen_for_ever(mark):
    from tonewright.qc.emotion.embedded import EmbeddedListener

    EmbeddedListener.listen = lambda *_: mark.touch() or threading.Event().wait()


@either_signal
def test_even_the_requests_in_flight_are_kept(project, server, how):
    project.save(train=16)
    server.delay.update(llm=0.3, tts=0.05)
    assert forked.signal_at(project, server, 30, how) == (130 if how == signal.SIGINT else -how)
    project.build()
    assert server.calls() == {"llm": 16, "tts": 80, "asr": 80}


@either_signal
def test_a_second_signal_does_not_wait_for_a_hanging_server(project, server, how):
    project.llm["timeout"] = 3600
    released = threading.Event()
    server.on_chat = lambda *_: released.wait() and None
    process = forked.start(project)
    try:
        wait_until(lambda: server.in_flight["llm"] == 4)
        os.kill(process.pid, how)
        wait_until(lambda: "Ctrl-C again" in (project.folder / "log").read_text())
        os.kill(process.pid, how)
        assert ended_by(how, project, process)
    finally:
        released.set()
        process.kill()
    assert project.build()["splits"] == {"train": 4}


@either_signal
def test_the_embedded_llm_is_cut_short_and_leaves_no_process(project, tmp_path, how):
    """On llama.cpp's real server, with replies that would take an hour. The process is not ended by force."""
    model = write_tiny_llm(tmp_path / "tiny.gguf")
    endless = {"max_tokens": 200_000, "context": 250_000, "concurrency": 2, "threads": 1, "temperature": 0}
    project.spec["llms"]["writer"] = {"kind": "embedded", "model": str(model), **endless}
    process = forked.start(project, partial(allow_for_tidying, 3600), partial(mark_each_chat, tmp_path / "writing"))
    try:
        wait_until((tmp_path / "writing").exists)
        children = psutil.Process(process.pid).children(recursive=True)
        os.kill(process.pid, how)
        assert ended_by(how, project, process)
    finally:
        process.kill()
    assert children == []  # llama.cpp runs inside the process, so it ends with it
    assert "paid for" not in (project.folder / "log").read_text()


def test_a_stuck_local_model_is_left_behind_but_only_once_the_paid_requests_are_in(project, server, tmp_path):
    project.qc["emotion"] = "embedded"
    project.llm["concurrency"] = 16
    last = make_plan(load_spec(project.save(train=16))).splits["train"].slot(15)
    held, released = seed_from(last.seed, 1), threading.Event()  # in the second batch, so the first is spoken
    server.on_chat = lambda request, _: released.wait() and None if request["seed"] == held else None
    process = forked.start(project, partial(allow_for_tidying, 0), partial(listen_for_ever, tmp_path / "listening"))
    try:
        wait_until(lambda: (tmp_path / "listening").exists() and len(server.requests["llm"]) == 16)
        os.kill(process.pid, signal.SIGTERM)
        wait_until(lambda: "paid for" in (project.folder / "log").read_text())
        time.sleep(0.3)
        assert process.is_alive()
        released.set()
        assert ended_by(signal.SIGTERM, project, process)
    finally:
        released.set()
        process.kill()
    project.qc["emotion"] = "none"
    project.build()
    assert server.calls() == {"llm": 16, "tts": 80, "asr": 80}
