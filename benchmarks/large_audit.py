"""Peak memory and time of `audit`, `trace` and `report` on a large dataset.

Usage: python benchmarks/large_audit.py [ROWS]

ROWS is 200,000 by default. They are copies of a small build's rows, each with its own id, words and
clip hashes, in shards and row groups of the usual number of rows. They hold no audio, which no audit reads.
"""

import hashlib
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from loopback import measure, project, stand_in
from support.standin import sentence

from tonewright import api
from tonewright.store.dataset import MANIFEST, require_manifest
from tonewright.store.shards import file_sha256
from tonewright.web.report.page import write_report

ROWS_A_GROUP, ROWS_A_SHARD = 64, 800  # as with 0.5 MB of audio a row
TEST_SHARE = 0.02


def copies(originals: pa.Table, slots: range) -> pa.Table:
    table = originals.take([slot % len(originals) for slot in slots])
    rows = table.select(["id", "split", "query", "responses"]).to_pylist()
    for slot, row in zip(slots, rows, strict=True):
        rng = random.Random(f"{row['split']} {slot}")
        for turn in (row["query"], *row["responses"]):
            turn["text"] = turn["spoken_text"] = turn["transcript"] = f"{sentence(rng)} {sentence(rng)}"
            turn["sha256"] = hashlib.sha256(rng.randbytes(16)).hexdigest()
        row.update(slot=slot, group=rng.randbytes(8).hex(), id=f"{row['split']}-{slot:06d}-00000000")
    for name in ("id", "slot", "group", "query", "responses"):
        field = table.field(name)
        table = table.set_column(table.column_names.index(name), field, pa.array([r[name] for r in rows], field.type))
    return table


def without_audio(table: pa.Table) -> pa.Table:
    rows = [row | {"query_audio": None, "response_audio": [None] * len(row["responses"])} for row in table.to_pylist()]
    return pa.Table.from_pylist(rows, table.schema)


def enlarge(folder: Path, sizes: dict[str, int]) -> None:
    manifest, shards = require_manifest(folder), []
    for original in manifest.shards:
        table, size = without_audio(pq.read_table(folder / original.path)), sizes[original.split]
        (folder / original.path).unlink()
        for start in range(0, size, ROWS_A_SHARD):
            name, slots = f"data/{original.split}-{start:07d}.parquet", range(start, min(size, start + ROWS_A_SHARD))
            pq.write_table(copies(table, slots), folder / name, ROWS_A_GROUP, compression="zstd")
            facts = {"path": name, "rows": len(slots), "sha256": file_sha256(folder / name)}
            shards.append(original.model_copy(update=facts))
    larger = {"shards": shards, "counts": manifest.counts.model_copy(update={"splits": sizes})}
    (folder / MANIFEST).write_text(manifest.model_copy(update=larger).model_dump_json())


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
    test = max(1, round(rows * TEST_SHARE))
    with tempfile.TemporaryDirectory() as name:
        with stand_in() as server:
            small = project(Path(name), server.url)
            small.hold_everything_out()
            small.build(train=8, test=8)
        enlarge(small.out, {"train": rows - test, "test": test})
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
