"""What the speed benchmarks share: the tests' stand-in server, and measurements, each in a process of its own."""

import multiprocessing
import os
import resource
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

_SPAWN = multiprocessing.get_context("spawn")


@dataclass(frozen=True)
class Server:
    url: str
    pipe: object

    def steady_rates(self) -> dict[str, float]:
        """Requests a second by stage, since this was last asked, leaving out the first and the last tenth."""
        self.pipe.send(None)
        rates = {}
        for stage, moments in self.pipe.recv().items():
            steady = moments[len(moments) // 10 : len(moments) - len(moments) // 10]
            rates[stage] = (len(steady) - 1) / (steady[-1] - steady[0]) if len(steady) > 1 else 0.0
        return rates


@contextmanager
def stand_in(**latency: float):
    ours, theirs = _SPAWN.Pipe()
    process = _SPAWN.Process(target=_serve, args=(theirs, latency), daemon=True)
    process.start()
    try:
        yield Server(ours.recv(), ours)
    finally:
        process.kill()


def _serve(pipe, latency: dict[str, float]) -> None:
    import random

    from support.standin import StandIn

    server, moments = StandIn(), defaultdict(list)

    def answering(stage: str):
        def hook(*_) -> None:
            server.requests.clear()
            # Spread by a tenth either way, or the requests would stay in waves, and a rate would depend on the cut.
            time.sleep(latency.get(stage, 0) * random.uniform(0.9, 1.1))
            moments[stage].append(time.monotonic())

        return hook

    server.on_chat, server.on_speech, server.on_transcription = map(answering, ("llm", "tts", "asr"))
    pipe.send(server.url)
    while True:
        pipe.recv()
        pipe.send(dict(moments))
        moments.clear()


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    result: object


def measure(work, warm_up=None) -> Cost:
    """`warm_up` takes the imports out of the time. They stay in the memory."""
    with ProcessPoolExecutor(1, _SPAWN) as pool:
        return pool.submit(_measure, work, warm_up).result()


def _measure(work, warm_up) -> Cost:
    if warm_up:
        warm_up()
    started, cpu = time.monotonic(), sum(os.times()[:4])  # with that of worker processes
    result = work()
    return Cost(time.monotonic() - started, sum(os.times()[:4]) - cpu, _peak_mb(), result)


def _peak_mb() -> float:
    # On Linux, getrusage would count the memory of the parent that started this process.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def project(folder: Path, url: str, default_checks: bool = False):
    """Without `default_checks`, turns are not compared by meaning. The stand-ins' tones have no emotion to check."""
    from support.project import Project

    folder.mkdir(parents=True, exist_ok=True)
    made = Project(folder, url)
    if default_checks:
        del made.qc["max_similarity"]
    return made
