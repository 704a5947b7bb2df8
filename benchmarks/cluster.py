"""Build on a Dask cluster of separate test hosts, cut a worker off, then grow, audit, export and score the dataset.

Usage: python benchmarks/cluster.py [--rows 1000] [--folder DIR]

It needs Linux, root and iproute2. The hosts are network namespaces, so they share one disk and the same cores. The
second worker loses its link twice: for 14 s, and then until the scheduler gives it up, after which it is started again.
Each result is printed when it is known, and the exit status is 1 if a check fails. `--folder` keeps the files and logs.
Allow 0.25 MB of disk a row. A build of under 1,000 rows may end before the worker is back, which fails a check.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq
from cluster_rig.hosts import Host, network
from cluster_rig.processes import Measured
from loopback import project

from tonewright.backends.hub.downloads import MINILM
from tonewright.qc.text.encoders import load_encoder

BIN = Path(sys.executable).parent
CONCURRENCY = 32
CLIPS_A_ROW = 4.8  # four graded rows of five clips to one trajectory of four
SHORT_CUT_SECONDS = 14  # TCP may take as long again to notice, and Dask gives a worker up after 30
REQUEST_TIMEOUT, RETRIES = 10, 2  # so that requests fail for good during the short cut


class Cluster:
    """The stand-ins, the scheduler and two workers, each on a host of its own. Commands run on the scheduler's."""

    def __init__(self, folder: Path, resources: ExitStack) -> None:
        self.folder, self._resources = folder, resources
        self.hosts = resources.enter_context(network("head", "models", "worker-1", "worker-2"))
        self.running: dict[str, Measured] = {}
        head, models = self.hosts["head"], self.hosts["models"]
        self.address, self.models_url = f"tcp://{head.address}:8786", f"http://{models.address}:8000/v1"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": Path(__file__).parent}
        command = [sys.executable, "-m", "cluster_rig.stand_ins", models.address, 8000]
        self.stand_ins = self._start("stand-ins", models, *command, **pipes)
        self._start("scheduler", head, BIN / "dask", "scheduler", "--host", head.address, "--no-dashboard")
        for name in ("worker-1", "worker-2"):
            options = ["--host", self.hosts[name].address, "--nthreads", 4, "--memory-limit", 0, "--no-dashboard"]
            self._start(name, self.hosts[name], BIN / "dask", "worker", self.address, *options)

    def ask_stand_ins(self, line: str) -> Counter:
        print(line, file=self.stand_ins.process.stdin, flush=True)
        return Counter(json.loads(self.stand_ins.process.stdout.readline()))

    def scheduler_said(self, words: str) -> int:
        return self.running["scheduler"].log.read_text().count(words)

    def tonewright(self, name: str, *arguments: object) -> Measured:
        with (self.folder / f"{name}.json").open("w") as out:
            return self._start(name, self.hosts["head"], BIN / "tonewright", *arguments, "--json", stdout=out)

    def wait(self, until: Callable[[], object], on_tick: Callable[[], None] = lambda: None) -> None:
        """Sample every process meanwhile."""
        while True:
            is_over = until()
            for each in self.running.values():
                each.sample()
            on_tick()
            if is_over:
                return
            time.sleep(0.5)

    def finish(self, name: str) -> dict:
        """Wait for a command, and give what it printed."""
        self.wait(self.running[name].has_ended)
        if status := (command := self.running.pop(name)).process.wait():
            sys.exit(f"FAILED: {name} ended with status {status}.\n{command.log.read_text()[-3000:]}")
        return json.loads((self.folder / f"{name}.json").read_text())

    def dask_cpu_seconds(self) -> Counter:
        return Counter({name: self.running[name].cpu_seconds for name in ("scheduler", "worker-1", "worker-2")})

    def _start(self, name: str, host: Host, *command: object, **options) -> Measured:
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        started = self.running[name] = Measured(host, self.folder / f"{name}.log", *command, env=environment, **options)
        self._resources.callback(started.kill)
        return started


class Benchmark:
    """The steps of the benchmark, in the order of `run`."""

    def __init__(self, cluster: Cluster, rows: int) -> None:
        self.cluster, self.rows, self.failures, self._tenths_shown = cluster, rows, 0, 0
        self.project = ours = project(cluster.folder, cluster.models_url)
        for backend in (ours.llm, ours.tts, ours.qc["asr"]):
            backend.update(concurrency=CONCURRENCY, timeout=REQUEST_TIMEOUT, retries=RETRIES)
        del ours.qc["max_similarity"]  # every default check is on but the listener, which hears no emotion in a tone
        ours.spec["recipe"] = [{"kind": "graded", "share": 0.8}, {"kind": "trajectory", "exchanges": 2, "share": 0.2}]
        ours.spec["splits"]["test"] = {"size": rows // 10, "held_out": ["voice"]}
        ours.spec["engine"] = {"kind": "dask", "address": cluster.address}

    def run(self) -> None:
        self.cluster.wait(lambda: self.cluster.scheduler_said("Register worker") >= 2)
        first_cpu = self.build_through_cuts()
        first_ids = self.check_rows(self.rows)
        counts = self.cluster.ask_stand_ins("counts")
        self.check(
            counts["in flight"] and not counts["repeated without cause"],
            f"of {counts['llm'] + counts['tts'] + counts['asr']:,} requests, {counts['in flight']} were in flight at a "
            f"cut; {counts['repeated']} of those and {counts['repeated without cause']} others were repeated",
        )
        print(self.cluster.stand_ins.log.read_text()[-2000:], end="")  # which others, if any
        added = max(1, self.rows // 100)
        cpu = self.finish_build("grow", *self.start_build("grow", self.rows + added))
        say(f"Adding {added:,} rows took {cpu / first_cpu:.1%} of the first build's CPU")
        self.check(first_ids < self.check_rows(self.rows + added), "growing kept every row")
        again = self.cluster.ask_stand_ins("counts") - counts
        self.check(not again["repeated"] + again["repeated without cause"], "growing repeated no request")
        dataset = self.project.out
        self.command("verify", dataset)
        self.command("audit", dataset)
        self.command("export", dataset, "--format", "osum", "--out", self.cluster.folder / "export")
        self.evaluate()

    def build_through_cuts(self) -> float:
        cluster, host = self.cluster, self.cluster.hosts["worker-2"]
        build, cpu_before = self.start_build("build", self.rows)

        def supervise() -> None:
            self.show_memory()
            if (worker := cluster.running["worker-2"]).has_ended():  # as a Dask worker does once it is given up
                worker.kill()
                worker.start()
                say(f"worker-2 is started again at {self.progress():.0%}")

        def wait(until: Callable[[], object]) -> None:
            cluster.wait(lambda: until() or build.has_ended(), supervise)

        def cut(at_share: float) -> float:
            wait(lambda: self.progress() >= at_share)
            held = cluster.ask_stand_ins("counts")["in flight"]
            cluster.ask_stand_ins(f"hold {host.address}")
            wait(lambda: cluster.ask_stand_ins("counts")["in flight"] > held)
            time.sleep(1)  # for the earlier answers to arrive, so that only the held ones are in flight
            host.set_link("down")
            say(f"worker-2 is cut off at {self.progress():.0%}")
            return time.monotonic()

        def reconnect() -> None:
            cluster.ask_stand_ins("release")
            host.set_link("up")

        started = cut(0.15)
        wait(lambda: time.monotonic() - started > SHORT_CUT_SECONDS)
        reconnect()
        started = cut(0.5)
        removed, joined = map(cluster.scheduler_said, ("Remove worker", "Register worker"))
        self.check(not removed, "the short cut cost the cluster no worker")
        wait(lambda: cluster.scheduler_said("Remove worker") > removed)
        say(f"The scheduler gave worker-2 up after {time.monotonic() - started:.0f} s")
        reconnect()
        wait(lambda: cluster.scheduler_said("Register worker") > joined)
        sent = cluster.ask_stand_ins("counts")[host.address]
        wait(lambda: False)
        cpu = self.finish_build("build", build, cpu_before)
        sent = cluster.ask_stand_ins("counts")[host.address] - sent
        self.check(sent, f"worker-2 sent {sent:,} requests after it came back")
        return cpu

    def progress(self) -> float:
        return self.cluster.ask_stand_ins("counts")["asr"] / (CLIPS_A_ROW * self.rows)

    def show_memory(self) -> None:
        if (tenths := int(10 * self.progress() + 0.2)) > self._tenths_shown:
            self._tenths_shown, running = tenths, self.cluster.running
            memory = ", ".join(f"{name} {each.mb:.0f}" for name, each in running.items() if name != "stand-ins")
            say(f"At {10 * tenths}%, after {time.monotonic() - running['build'].started:.0f} s, MB: {memory}")

    def start_build(self, name: str, rows: int) -> tuple[Measured, Counter]:
        spec = self.project.save(train=rows - self.rows // 10)
        return self.cluster.tonewright(name, "build", spec, "--out", self.project.out), self.cluster.dask_cpu_seconds()

    def finish_build(self, name: str, build: Measured, cpu_before: Counter) -> float:
        """Give the CPU seconds of the command, the scheduler and the workers together."""
        summary = self.cluster.finish(name)
        cpu = Counter(command=build.cpu_seconds) + (self.cluster.dask_cpu_seconds() - cpu_before)
        shares = ", ".join(f"{part} {seconds:.0f}" for part, seconds in cpu.items())
        say(f"{name}: {cost(build, cpu.total())} in the command. CPU s: {shares}")
        say(f"  made {summary['made']}, reused {summary['reused']}, rejected {summary['rejected']}")
        files = {part: [p for p in (self.project.out / part).rglob("*") if p.is_file()] for part in ("data", ".work")}
        sizes = (
            f"{part} {sum(p.stat().st_size for p in ps) / 1e6:,.1f} MB in {len(ps):,}" for part, ps in files.items()
        )
        say(f"  files: {', '.join(sizes)}. The stand-ins have used {self.cluster.stand_ins.cpu_seconds:.0f} CPU s")
        return cpu.total()

    def read(self, *columns: str):
        for shard in self.project.manifest()["shards"]:
            yield from pq.read_table(self.project.out / shard["path"], columns=list(columns)).to_pylist()

    def check_rows(self, wanted: int) -> set[str]:
        rows = [
            (r["id"], (r["split"], r["slot"]), r["query"]["text"]) for r in self.read("id", "split", "slot", "query")
        ]
        ids, slots, queries = map(set, zip(*rows, strict=True))
        self.check(
            len(rows) == len(ids) == len(slots) == len(queries) == wanted,
            f"{len(rows):,} rows of {wanted:,}: {len(ids):,} ids, {len(slots):,} slots, {len(queries):,} queries",
        )
        return ids

    def evaluate(self) -> None:
        """Score a grader that gives each graded reply its right grade, after 400 characters of reasoning."""
        replies, written = self.cluster.folder / "replies.jsonl", 0
        with replies.open("w") as file:
            for row in self.read("id", "responses"):
                for number, turn in enumerate(row["responses"], 1):
                    if turn["grade"] is not None:
                        text = f"<think>{(turn['text'] * 20)[:400]}</think><answer>{turn['grade']}</answer>"
                        print(json.dumps({"id": row["id"], "target": number, "text": text}), file=file)
                        written += 1
        found = self.command("evaluate", self.project.out, replies, "--protocol", "grades")
        scored, accuracy = found["replies"]["scored"], found["scores"]["accuracy"]["value"]
        self.check((scored, accuracy) == (written, 1), f"{scored:,} of {written:,} replies scored, accuracy {accuracy}")

    def command(self, name: str, *arguments: object) -> dict:
        command = self.cluster.tonewright(name, name, *arguments)
        result = self.cluster.finish(name)
        say(f"{name}: {cost(command, command.cpu_seconds)}")
        return result

    def check(self, holds: object, finding: str) -> None:
        self.failures += not holds
        say(f"{'ok' if holds else 'FAILED'}: {finding}")


def cost(command: Measured, cpu_seconds: float) -> str:
    return f"{time.monotonic() - command.started:.0f} s, {cpu_seconds:.1f} CPU s, peak {command.peak_mb:.0f} MB"


def say(line: str) -> None:
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))  # so that the hosts are removed then too
    load_encoder(MINILM)  # the hosts cannot download it
    with ExitStack() as resources:
        if options.folder:
            options.folder.mkdir(parents=True)
        folder = options.folder or Path(resources.enter_context(tempfile.TemporaryDirectory()))
        benchmark = Benchmark(Cluster(folder.resolve(), resources), options.rows)
        benchmark.run()
    sys.exit(bool(benchmark.failures))


if __name__ == "__main__":
    main()
