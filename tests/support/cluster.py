"""A real Dask scheduler and worker processes on loopback, started as the docs say."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=240, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return result


class Cluster:
    def __init__(self, folder, **environment):
        from distributed import Client

        self.folder, self.workers = folder, {}
        self._environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)} | environment
        note = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", note)
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        self.address = json.loads(note.read_text())["address"]
        self.client = Client(self.address, set_as_default=False, timeout=120)

    def keep_workers(self, **options):
        """Start each named worker, unless it is running. So one that a test loses fails that test alone."""
        serving = self.client.run(os.getpid).values()
        for pid in [worker.pid for worker in self.workers.values() if worker.pid not in serving]:
            self.kill(pid)
        command = ["worker", self.address, "--no-nanny", "--nthreads", "4", "--memory-limit", "0"]
        for name in options.keys() - self.workers.keys():
            self.workers[name] = self._start(*command, *options[name])
        self.client.wait_for_workers(len(self.workers), timeout=240)

    def kill(self, pid):
        worker = self.workers.pop(next(name for name, worker in self.workers.items() if worker.pid == pid))
        worker.kill()
        worker.wait()

    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        self.client.close()
        for process in [*self.workers.values(), self.scheduler]:
            process.kill()
            process.wait()

    def _start(self, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [DASK, *map(str, arguments), *LOOPBACK]
            return subprocess.Popen(command, cwd=self.folder, env=self._environment, stdout=log, stderr=log)
