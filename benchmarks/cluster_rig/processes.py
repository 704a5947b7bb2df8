"""Start a process on a test host, and measure its CPU time and memory together with its children's."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from cluster_rig.hosts import Host


class Measured:
    """A process whose errors go to `log`. Call `sample` often: a child that ends keeps its last sampled CPU time."""

    def __init__(self, host: Host, log: Path, *command: object, **options) -> None:
        self._start = lambda errors: host.start(*command, stderr=errors, **options)
        self._cpu: dict[psutil.Process, float] = {}
        self.log, self.started, self.mb, self.peak_mb = log, time.monotonic(), 0.0, 0.0
        self.start()

    def start(self) -> None:
        with self.log.open("a") as errors:
            self.process: subprocess.Popen = self._start(errors)

    @property
    def cpu_seconds(self) -> float:
        return sum(self._cpu.values())

    def has_ended(self) -> bool:
        """It is not waited for yet, so that `sample` can still read its last CPU time."""
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        return self.process.returncode is not None or os.waitid(os.P_PID, self.process.pid, flags) is not None

    def sample(self) -> None:
        resident = 0
        for process in self._family():
            with suppress(psutil.Error):
                self._cpu[process] = sum(process.cpu_times()[:2])
                resident += process.memory_info().rss
        self.mb = resident / 1e6
        self.peak_mb = max(self.peak_mb, self.mb)

    def kill(self) -> None:
        for process in self._family():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    def _family(self) -> list[psutil.Process]:
        if self.process.returncode is not None:
            return []
        return [root := psutil.Process(self.process.pid), *root.children(recursive=True)]
