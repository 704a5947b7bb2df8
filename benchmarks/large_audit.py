"""Peak memory and time of `audit`, `trace` and `report` on a large dataset.

Usage: python benchmarks/large_audit.py [ROWS]

ROWS is 200,000 by default. They are copies of a small build's rows, each with its own id, words and
clip hashes, in shards and row groups of the usual number of rows. They hold no audio, which no audit reads.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from copies import enlarge
from loopback import measure, project, stand_in

from tonewright import api
from tonewright.web.report.page import write_report

ROWS_A_GROUP, ROWS_A_SHARD = 64, 800  # as with 0.5 MB of audio a row
TEST_SHARE = 0.02


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    test = max(1, round(rows * TEST_SHARE))
    with tempfile.TemporaryDirectory() as name:
        with stand_in() as server:
            small = project(Path(name), server.url)
            small.hold_everything_out()
            small.build(train=8, test=8)
        enlarge(small.out, {"train": rows - test, "test": test}, ROWS_A_GROUP, ROWS_A_SHARD, audio=False)
        jobs = {
            "audit": partial(api.audit, small.out),
            "trace": partial(api.trace, small.out, f"test-{test - 1:06d}-00000000"),
            "report": partial(api.report, small.out),
            "build's report": partial(write_report, small.out, quick=True),
        }
        print(f"| {rows:,} rows | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
        for command, job in jobs.items():
            cost = measure(job)
            print(f"| `{command}` | {cost.seconds:.0f} | {cost.cpu_seconds:.0f} | {cost.peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
