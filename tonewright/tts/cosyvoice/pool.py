"""Several CosyVoice workers as one: the same model on each, the least busy first, and no need for all of them."""

import logging
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tonewright.audio.clip import Clip
from tonewright.backends.hub.downloads import cache_dir
from tonewright.backends.rate_limit import RateLimiter
from tonewright.backends.retries import Failure, with_retries
from tonewright.errors import BackendDown
from tonewright.files.atomic import write_atomically
from tonewright.schemas.base import digest
from tonewright.tts.cosyvoice.client import START_ONE, Failed, Unreachable, WorkerClient, WorkerInfo

log = logging.getLogger(__name__)

_REST_SECONDS = 60  # for which a worker that failed is the last choice


class WorkerPool:
    """Sends each line to the least busy worker, and to the next if that one fails."""

    def __init__(self, name: str, workers: list[WorkerClient], retries: int, pace: RateLimiter) -> None:
        self._name, self._workers, self._retries, self._pace = name, workers, retries, pace
        self._lock, self._asking = threading.Lock(), threading.Lock()
        self._busy, self._sent = Counter[WorkerClient](), Counter[WorkerClient]()
        self._failed_at: dict[WorkerClient, float] = {}
        self._no_answer: BackendDown | None = None
        self.known: WorkerInfo | None = None

    def serving(self) -> WorkerInfo:
        """The model that the workers serve. They are asked once, and every later clip must come from it."""
        with self._asking:
            if self._no_answer:  # or each waiting thread would sit through the retries in its turn
                raise BackendDown(str(self._no_answer))
            try:
                self.known = self.known or with_retries(self._ask_all, self._retries, self._pace)
            except BackendDown as error:
                self._no_answer = error
                raise
            return self.known

    def speak(self, request: dict[str, Any]) -> tuple[Clip, WorkerInfo]:
        expected = self.serving()
        return with_retries(lambda: self._try_each(request, expected), self._retries, self._pace)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _try_each(self, request: dict[str, Any], expected: WorkerInfo) -> tuple[Clip, WorkerInfo] | Failure:
        untried, faults = list(self._workers), list[Exception]()
        while untried:
            worker = self._claim(untried)
            try:
                clip, info = worker.speak(request)
            except (Unreachable, Failed) as fault:
                faults.append(fault)
                self._rest(worker, fault)
                continue
            finally:
                with self._lock:
                    self._busy[worker] -= 1
            self._failed_at.pop(worker, None)
            self._require_same(expected, worker, info)
            return clip, info
        # A worker that is there has failed, so the line may be to blame, and its next take is the retry.
        if failure := next((fault for fault in faults if isinstance(fault, Failed)), None):
            raise failure
        return _all_down(faults)

    def _claim(self, untried: list[WorkerClient]) -> WorkerClient:
        with self._lock:
            worker = min(untried, key=lambda worker: (self._resting(worker), self._busy[worker], self._sent[worker]))
            self._busy[worker] += 1
            self._sent[worker] += 1
        untried.remove(worker)
        return worker

    def _resting(self, worker: WorkerClient) -> bool:
        return time.monotonic() - self._failed_at.get(worker, -float("inf")) < _REST_SECONDS

    def _rest(self, worker: WorkerClient, fault: Exception) -> None:
        with self._lock:
            if worker not in self._failed_at and len(self._workers) > 1:
                log.warning("%s. Trying the other workers.", fault)
            self._failed_at[worker] = time.monotonic()

    def _ask_all(self) -> WorkerInfo | Failure:
        with ThreadPoolExecutor(len(self._workers)) as threads:
            answers = dict(zip(self._workers, threads.map(_info_or_fault, self._workers), strict=True))
        up = {worker: info for worker, info in answers.items() if isinstance(info, WorkerInfo)}
        down = {worker: fault for worker, fault in answers.items() if isinstance(fault, Unreachable)}
        earlier = next(filter(None, map(_remembered, self._workers)), None)
        if not up:  # the earlier answer lets finished work be found with the GPUs switched off
            return earlier or _all_down(list(down.values()))
        first = next(iter(up.values()))
        for worker, info in up.items():
            self._require_same(first, worker, info)
        for worker, fault in down.items():
            self._rest(worker, fault)
        self._remember(first, earlier)
        return first

    def _remember(self, info: WorkerInfo, earlier: WorkerInfo | None) -> None:
        if earlier and _model(earlier) != _model(info):
            message = "'%s' now serves %s, not %s. No clip of the earlier model is reused."
            log.warning(message, self._name, _model(info), _model(earlier))
        with suppress(OSError):
            for worker in self._workers:
                write_atomically(_note(worker), info.model_dump_json().encode())

    def _require_same(self, expected: WorkerInfo, worker: WorkerClient, info: WorkerInfo) -> None:
        if _model(info) != _model(expected):
            raise BackendDown(
                f"'{self._name}' at {worker.url} serves {_model(info)}, but this run began with {_model(expected)}. "
                "Start all its workers on one model, or give each model its own entry under `tts`."
            )


def _model(info: WorkerInfo) -> str:
    return f"CosyVoice{info.version} (revision {info.revision})"


def _info_or_fault(worker: WorkerClient) -> WorkerInfo | Unreachable:
    try:
        return worker.info()
    except Unreachable as fault:
        return fault


def _note(worker: WorkerClient) -> Path:
    return cache_dir() / "workers" / f"{digest(worker.url)[:16]}.json"


def _remembered(worker: WorkerClient) -> WorkerInfo | None:
    with suppress(OSError, ValueError):
        return WorkerInfo.model_validate_json(_note(worker).read_bytes())
    return None


def _all_down(faults: list[Exception]) -> Failure:
    causes = ". ".join(map(str, faults))
    return Failure(BackendDown(f"{causes}. No worker is up, or has finished loading. {START_ONE}"))
