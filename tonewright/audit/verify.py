"""Check a dataset's shards, clips and prompts against their recorded hashes."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from tonewright.errors import BadInput
from tonewright.prompts.template import Prompt
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.dataset import require_manifest
from tonewright.store.shards import file_sha256, read_clips, read_rows

Problem = dict[str, str]


def verify_dataset(folder: Path) -> dict[str, Any]:
    manifest = require_manifest(folder)
    seen, ids, named = Counter[str](), set[str](), set[str]()
    problems = [problem for shard in manifest.files for problem in _check_shard(folder, shard, seen, ids, named)]
    problems += _check_listing(folder, manifest)
    problems += _check_prompts(folder, manifest)
    problems += [
        _problem("missing", f"prompts/{name}.jinja", "a row names it, but the manifest does not")
        for name in sorted(named - manifest.prompts.keys())
    ]
    return {
        "ok": not problems,
        "problems": problems,
        "shards": len(manifest.files),
        "rows": seen["rows"],
        "clips": seen["clips"],
    }


def _problem(kind: str, path: str, detail: str, **more: str) -> Problem:
    return {"kind": kind, "path": path, "detail": detail, **more}


def _check_shard(folder: Path, shard: Shard, seen: Counter[str], ids: set[str], prompts: set[str]) -> Iterator[Problem]:
    path = folder / shard.path
    if not path.is_file():
        yield _problem("missing", shard.path, "the manifest lists it, but it is not there")
        return
    sha256, size = file_sha256(path), path.stat().st_size
    # The name carries the hash too, so a manifest that was edited to match is not enough.
    intact = sha256 == shard.sha256 and path.stem.endswith(sha256[:16])
    with path.open("rb") as file:
        file.seek(max(0, size - 4))
        is_cut = size < shard.bytes and file.read() != b"PAR1"
    if is_cut:
        yield _problem("cut", shard.path, f"{size} of its {shard.bytes} bytes are there")
        return
    if not intact:
        yield _problem("changed", shard.path, "its hash is not the one it was published with")
    count = 0
    try:
        for row, clips in zip(read_rows(folder, shard), read_clips(folder, shard), strict=True):
            count += 1
            if row.id in ids or row.split != shard.split:
                yield _problem("row", shard.path, f"{row.id} appears twice or in another split's shard", id=row.id)
            ids.add(row.id)
            prompts.update(step.prompt for step in row.provenance if step.prompt)
            for (target, turn), flac in zip(row.turns(), clips, strict=True):
                seen["clips"] += flac is not None
                if turn.sha256 != (None if flac is None else hashlib.sha256(flac).hexdigest()):
                    yield _problem(
                        "clip", shard.path, f"the {target} clip of {row.id} does not match its hash", id=row.id
                    )
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        yield _problem("unreadable", shard.path, f"after {count} rows: {' '.join(str(error).split())[:160]}")
        return
    seen["rows"] += count
    if count != shard.rows:
        yield _problem("count", shard.path, f"it has {count} rows, and the manifest says {shard.rows}")


def _check_listing(folder: Path, manifest: Manifest) -> Iterator[Problem]:
    listed = {shard.path for shard in manifest.files}
    for path in sorted([*folder.glob("data/**/[!.]*"), *folder.glob("rejects/**/[!.]*")]):
        if path.is_file() and (name := path.relative_to(folder).as_posix()) not in listed:
            yield _problem("extra", name, "the manifest does not list it")
    for split, claimed in manifest.counts.splits.items():
        if (rows := sum(shard.rows for shard in manifest.shards if shard.split == split)) != claimed:
            yield _problem("count", "manifest.json", f"it counts {claimed} rows in {split}, but lists shards of {rows}")


def _check_prompts(folder: Path, manifest: Manifest) -> Iterator[Problem]:
    for name, sha256 in manifest.prompts.items():
        path = f"prompts/{name}.jinja"
        try:
            if Prompt(folder / path).sha256 != sha256:
                yield _problem("changed", path, "its hash is not the one it was published with")
        except BadInput as error:
            yield _problem("changed" if (folder / path).exists() else "missing", path, str(error))
