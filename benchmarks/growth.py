"""Time a dialogue and peak memory, at one size and at ten times that size.

Usage: python benchmarks/growth.py [SIZE]

SIZE is the smaller one, 1,000 by default, which needs 5 GB of temporary disk.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from loopback import Cost, measure, project, stand_in

from tonewright import api


def costs(folder: Path, url: str, size: int) -> dict[str, Cost]:
    ours, small = project(folder, url), project(folder / "warm-up", url)
    ours.spec["splits"]["test"] = small.spec["splits"]["test"] = {"held_out": ["voice"]}
    test = max(1, size // 10)
    build = partial(ours.build, train=size - test, test=test), partial(small.build, train=1, test=1)
    export = tuple(partial(api.export, each.out, "osum", each.folder / "export") for each in (ours, small))
    found = {}
    for name, (job, warm_up) in {"Build": build, "Idle rebuild": build, "Export": export}.items():
        os.sync()  # or this job would wait for the last one's files
        found[name] = cost = measure(job, warm_up)
        print(f"{name}, {size:,}: {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB", file=sys.stderr)
    return found


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    found = []
    with stand_in() as server:
        for rows in (size, 10 * size):
            with tempfile.TemporaryDirectory() as name:
                found.append(costs(Path(name), server.url, rows))
    print(f"| From {size:,} to {10 * size:,} | ms a dialogue | CPU ms a dialogue | Peak MB |\n|---|---|---|---|")
    for job in found[0]:
        small, large = found[0][job], found[1][job]
        pairs = [
            (1000 * small.seconds / size, 100 * large.seconds / size),
            (1000 * small.cpu_seconds / size, 100 * large.cpu_seconds / size),
            (small.peak_mb, large.peak_mb),
        ]
        print(f"| {job} | {' | '.join(f'{a:.1f} to {b:.1f} ({b / a - 1:+.0%})' for a, b in pairs)} |")


if __name__ == "__main__":
    main()
