"""A worker process. It runs the batches that it is sent, and asks the build's process before each remote request.

It ends when its channel closes, however the build's process ended, so even kill -9 leaves no worker behind.
"""

import gc
import logging
import os
import pickle
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any

from tonewright.backends.base import Backend
from tonewright.backends.concurrency import thread_priority
from tonewright.backends.endpoint import RemoteBackend
from tonewright.backends.gateway import ModelGateway
from tonewright.backends.rate_limit import RUN_STOPPED
from tonewright.errors import StoppedShort
from tonewright.flows.job import Job, as_cause
from tonewright.flows.processes.channel import Channel
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.context import StageContext
from tonewright.store.journal import Journal


class WorkerGateway(ModelGateway):
    """A `ModelGateway` whose concurrency, rate and cost limits are kept by the build's process, for all its workers."""

    def __init__(self, plan: BuildPlan, journal: Journal, channel: Channel) -> None:
        super().__init__(plan.in_use, journal, plan.spec.limits.cost)
        self._channel, self._tickets = channel, count()
        self._asked: dict[int, SimpleQueue[Any]] = {}
        for backend in self._backends:
            if backend.pace.per_minute:
                backend.pace.book = partial(self._ask, "book", self._backends.index(backend))

    def answer(self, ticket: int, value: Any) -> None:
        self._asked.pop(ticket).put(value)

    def stop(self, cause: BaseException) -> None:
        if self.stopped_by is None:
            self._channel.send("stop", as_cause(cause))  # first, so that the cause is heard before any of its effects
        super().stop(cause)

    @contextmanager
    def _request_slot(self, backend: Backend) -> Iterator[None]:
        if not isinstance(backend, RemoteBackend):  # plain code, such as the mixer
            with backend.request_slot():
                yield
            return
        index = self._backends.index(backend)
        has_stopped, spent = self._ask("acquire", index, thread_priority())
        self.elsewhere["cost"] = max(spent, self.elsewhere["cost"])
        try:
            if has_stopped:
                raise StoppedShort(RUN_STOPPED)
            yield
        finally:
            self._channel.send("release", index, self.totals())

    def _ask(self, name: str, *arguments: Any) -> Any:
        answer = self._asked[ticket := next(self._tickets)] = SimpleQueue()
        self._channel.send(name, ticket, *arguments)
        return answer.get()


class _LogForwarder(logging.Handler):
    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        self._channel.send("log", record.levelno, self.format(record))


def _run_batch(context: StageContext, channel: Channel, number: int, batch: bytes) -> None:
    try:
        context.journal.catch_up()  # with what other processes made of these drafts' earlier tries
        stage, drafts = pickle.loads(batch)
        result = pickle.dumps(stage.run(context, drafts))
    except Exception as error:
        context.gateway.stop(error)
        result = None
    channel.send("finished", number, result, context.gateway.totals(), time.process_time())


def _serve(channel: Channel) -> None:
    messages = channel.messages()
    job: Job = pickle.loads(next(messages)[0])
    plan, journal = job.plan(), Journal(job.work, own_index=True)
    gateway = WorkerGateway(plan, journal, channel)
    context = StageContext(plan, job.work, journal, gateway)
    logging.getLogger("tonewright").addHandler(_LogForwarder(channel))
    channel.send("ready")
    for name, *arguments in messages:
        if name == "answer":
            gateway.answer(*arguments)
        elif name == "batch":
            threading.Thread(target=_run_batch, args=(context, channel, *arguments)).start()
        else:
            ModelGateway.stop(gateway, StoppedShort(RUN_STOPPED))


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the build's process decides when the paid requests are in
        signal.signal(number, signal.SIG_IGN)
    logging.getLogger("tonewright").addHandler(logging.NullHandler())  # the plan's warnings have been shown
    gc.set_threshold(10_000)  # as in the command
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    try:
        _serve(channel)
    except Exception as error:
        channel.send("log", logging.WARNING, f"A worker process failed with {type(error).__name__}: {error}")
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
