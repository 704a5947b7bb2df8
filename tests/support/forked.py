"""Builds in processes of their own, to kill or starve. They fork from one that has done the slow imports."""

import multiprocessing.forkserver
import os
import resource
import signal
import sys
import threading
from pathlib import Path
from unittest import mock

_CONTEXT = multiprocessing.get_context("forkserver")


def start(project, *preparations):
    """Run the build command, after each of `preparations`. Its standard error goes to `log` beside the spec."""
    _CONTEXT.set_forkserver_preload(["support.warm"])
    # The fork server does not take over sys.path.
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    with mock.patch.dict(os.environ, PYTHONPATH=os.pathsep.join(paths)):
        multiprocessing.forkserver.ensure_running()
    process = _CONTEXT.Process(target=_build, args=(project.save(), project.out, preparations), daemon=True)
    process.start()
    return process


def finish(project, process):
    """The exit status, and what was printed."""
    process.join(300)
    log = (project.folder / "log").read_text()
    assert "Traceback" not in log, log
    return process.exitcode, log


def requests_seen(server):
    return sum(map(len, list(server.requests.values())))


def signal_at(project, server, requests, how):
    """Signal a build on the server's `requests`th request, before that is answered."""
    process, sent = start(project), threading.Lock()

    def hook(*_):
        if requests_seen(server) >= requests and sent.acquire(blocking=False):
            os.kill(process.pid, how)

    server.on_chat = server.on_speech = server.on_transcription = hook
    return finish(project, process)[0]


def die_in_mid_shard():
    from pyarrow.parquet import ParquetWriter

    ParquetWriter.close = lambda _: os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk_at(size):
    """No file can grow past `size` bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _build(spec, out, preparations):
    from tonewright.cli.app import main

    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(spec.with_name("log"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    for prepare in preparations:
        prepare()
    sys.argv = ["tonewright", "build", str(spec), "--out", str(out)]
    main()
