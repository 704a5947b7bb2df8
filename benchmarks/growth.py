"""Time a dialogue and peak memory, at one size and at ten times that size.

Usage: python benchmarks/growth.py [SIZE]

SIZE is the smaller one, 1,000 by default, which needs 12 GB of temporary disk.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from loopback import Cost, measure, project, stand_in

from tonewright import api

# The short jobs are repeated, the sizes by turns, so that a machine's changing pace is not taken for growth.
ROUNDS = {"Build": 1, "Idle rebuild": 3, "Export": 3}


def cost(job: str, turn: int, folder: Path, url: str, size: int) -> Cost:
    ours, small = (project(path, url, default_checks=True) for path in (folder, folder / "warm-up"))
    ours.spec["splits"]["test"] = small.spec["splits"]["test"] = {"held_out": ["voice"]}
    test = max(1, size // 10)
    if job == "Export":
        work, warm_up = (partial(api.export, each.out, "osum", each.folder / f"export{turn}") for each in (ours, small))
    else:
        work, warm_up = partial(ours.build, train=size - test, test=test), partial(small.build, train=1, test=1)
    os.sync()  # or this job would wait for the last one's files
    found = measure(work, warm_up)
    print(f"{job}, {size:,}: {found.seconds:.1f} s, {found.peak_mb:.0f} MB", file=sys.stderr)
    return found


def figures(costs: tuple[Cost, ...], size: int) -> list[float]:
    return [
        1000 * median(each.seconds for each in costs) / size,
        1000 * median(each.cpu_seconds for each in costs) / size,
        max(each.peak_mb for each in costs),
    ]


def main() -> None:
    least = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    sizes = (least, 10 * least)
    print(f"| From {least:,} to {10 * least:,} | ms a dialogue | CPU ms a dialogue | Peak MB |\n|---|---|---|---|")
    with stand_in() as server, tempfile.TemporaryDirectory() as name:
        for job, rounds in ROUNDS.items():
            turns = [[cost(job, turn, Path(name, str(n)), server.url, n) for n in sizes] for turn in range(rounds)]
            small, large = map(figures, zip(*turns, strict=True), sizes)
            changes = (f"{a:.1f} to {b:.1f} ({b / a - 1:+.0%})" for a, b in zip(small, large, strict=True))
            print(f"| {job} | {' | '.join(changes)} |", flush=True)


if __name__ == "__main__":
    main()
