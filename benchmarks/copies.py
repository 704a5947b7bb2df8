"""Make a large dataset out of a small build, by copying its rows with other ids, words and clip hashes."""

import hashlib
import random
from pathlib import Path

import loopback  # noqa: F401  (it puts the tests' helpers on the path)
import pyarrow as pa
import pyarrow.parquet as pq
from support.standin import sentence

from tonewright.store.dataset import MANIFEST, require_manifest
from tonewright.store.shards import file_sha256


def enlarge(folder: Path, sizes: dict[str, int], rows_a_group: int, rows_a_shard: int, audio: bool) -> None:
    """Replace the shards. With `audio`, a copy has its original's clips, which then do not match its hashes."""
    manifest, shards = require_manifest(folder), []
    for split, size in sizes.items():
        originals = [shard for shard in manifest.shards if shard.split == split]
        table = pq.read_table(folder / originals[0].path).slice(0, rows_a_shard)
        table = table if audio else _without_audio(table)
        for shard in originals:
            (folder / shard.path).unlink()
        for start in range(0, size, rows_a_shard):
            path, slots = folder / "data/open.partial", range(start, min(size, start + rows_a_shard))
            with pq.ParquetWriter(path, table.schema, compression="zstd") as writer:
                for at in range(0, len(slots), rows_a_group):
                    writer.write_table(_copies(table, slots[at : at + rows_a_group]))
            sha256 = file_sha256(path)
            path = path.rename(folder / (name := f"data/{split}-{start:07d}-{sha256[:16]}.parquet"))
            facts = {"path": name, "rows": len(slots), "sha256": sha256, "bytes": path.stat().st_size}
            shards.append(originals[0].model_copy(update=facts))
    for split, size in sizes.items():
        manifest.spec["splits"][split]["size"] = size
    larger = {"shards": shards, "counts": manifest.counts.model_copy(update={"splits": sizes}), "cohorts": []}
    (folder / MANIFEST).write_text(manifest.model_copy(update=larger).model_dump_json())


def _copies(originals: pa.Table, slots: range) -> pa.Table:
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


def _without_audio(table: pa.Table) -> pa.Table:
    rows = [row | {"query_audio": None, "response_audio": [None] * len(row["responses"])} for row in table.to_pylist()]
    return pa.Table.from_pylist(rows, table.schema)
