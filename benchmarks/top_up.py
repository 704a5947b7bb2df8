"""The size of `.work` as a share of the shards, and the CPU of a run that adds 1% as a share of the first build's.

Usage: python benchmarks/top_up.py [ROWS [BUILT]]

ROWS is 50,000 by default, a tenth of them in a test split that holds everything out. Both runs are the command
itself, with the default text checks, against the tests' stand-in server. Their CPU counts start-up and every process
that they start, which needs Linux.

With BUILT, only that many rows are really built, and then copied up to ROWS, with random vectors for their meanings.
The first build then runs in one process, and its CPU is scaled to ROWS, apart from what a run costs whatever its size.
That understates it, since the search by meaning lengthens with every row.
"""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
from copies import enlarge
from loopback import measure, project, stand_in
from support.project import COMMAND

from tonewright import api
from tonewright.backends.hub.downloads import pinned_revision
from tonewright.languages.registry import ENGLISH
from tonewright.qc.text.similarity import TextIndex
from tonewright.qc.vectors import VectorCache
from tonewright.store.dataset import WORK

ROWS_A_GROUP, ROWS_A_SHARD = 700, 8400  # as with the stand-in's audio
_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER


def cpu_of(command: list[str]) -> float:
    ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def build(ours, rows: int) -> float:
    """The CPU seconds of a build up to this size."""
    spec = ours.save(train=rows - rows // 10, test=rows // 10)
    seconds = measure(partial(cpu_of, [COMMAND, "build", str(spec), "--out", str(ours.out)])).result
    print(f"Up to {rows:,} rows: {seconds:.1f} CPU seconds", file=sys.stderr)
    return seconds


def copy_up_to(ours, rows: int) -> None:
    """Enlarge the dataset, and leave the caches in `.work` as a first build would."""
    shutil.rmtree(ours.out / "versions")
    enlarge(ours.out, {"train": rows - rows // 10, "test": rows // 10}, ROWS_A_GROUP, ROWS_A_SHARD, audio=True)
    encoder, random = ENGLISH.sentence_encoder, np.random.default_rng(0)
    with closing(VectorCache(ours.out / WORK)) as cache, closing(TextIndex(cache)) as wording:
        for row in api.sql(ours.out, "SELECT query.text AS text FROM dialogues"):
            cache.get_or_compute(f"{encoder}@{pinned_revision(encoder)} {row['text']}", lambda: random.normal(size=384))
            wording.add("", row["text"])
        wording.matches("")
    build(ours, rows)


def size_of(*folders: Path) -> int:
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    built = int(sys.argv[2]) if len(sys.argv) > 2 else rows
    with stand_in() as server, tempfile.TemporaryDirectory() as name:
        ours = project(Path(name), server.url)
        ours.hold_everything_out()
        del ours.qc["max_similarity"]
        ours.spec["engine"] = {"processes": 1} if built < rows else {}  # or the workers' start would be scaled too
        first = build(ours, built)
        work, shards = size_of(ours.out / WORK), size_of(ours.out / "data", ours.out / "rejects")
        files = sum(path.is_file() for path in (ours.out / WORK).rglob("*"))
        print(f"`.work` of {built:,} rows: {work / shards:.1%} of {shards / 1e6:.0f} MB, in {files} files", flush=True)
        if built < rows:
            fixed = build(ours, built + 1)
            first = fixed + (first - fixed) * rows / built
            del ours.spec["engine"]
            copy_up_to(ours, rows)
        added = build(ours, rows + rows // 100)
        print(f"Adding 1% to {rows:,} rows: {added:.0f} of {first:.0f} CPU seconds, {added / first:.1%}")


if __name__ == "__main__":
    main()
