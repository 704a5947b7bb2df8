"""Stream a dataset's rows into one format, and account for whatever did not go in."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from tonewright import __version__
from tonewright.errors import BadInput, CheckFailed
from tonewright.export.base import Format
from tonewright.export.destination import SUMMARY, staged
from tonewright.export.formats.audiofolder import AudioFolder
from tonewright.export.formats.lhotse import Lhotse
from tonewright.export.formats.llamafactory import LlamaFactory
from tonewright.export.formats.osum import Osum
from tonewright.export.formats.preference import Preference
from tonewright.export.formats.swift import Swift
from tonewright.export.omissions import WHY, LeftOut
from tonewright.export.output import Item, Output
from tonewright.schemas.base import suggest
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.dataset import MANIFEST, WORK, require_manifest
from tonewright.store.shards import is_intact, read_clips, read_rows

FORMATS: dict[str, type[Format]] = {
    "osum": Osum,
    "swift": Swift,
    "llamafactory": LlamaFactory,
    "preference": Preference,
    "lhotse": Lhotse,
    "audiofolder": AudioFolder,
}
OMISSIONS = "omissions.log"


def export_dataset(dataset: Path, format_name: str, out: Path) -> dict[str, Any]:
    if format_name not in FORMATS:
        raise BadInput(f"Unknown format '{format_name}'; {suggest(format_name, FORMATS)}")
    manifest, out = require_manifest(dataset), out.resolve()
    if any(out.is_relative_to(dataset.resolve() / name) for name in ("data", "rejects", "prompts", "versions", WORK)):
        raise BadInput(f"{out} is among the dataset's own files, which a build replaces. Choose another folder.")
    with staged(out) as staging, Output(staging, out) as output:
        for shard in manifest.shards:
            _check(dataset, shard)
        summary: dict[str, Any] = {"format": format_name, "out": str(out)}
        summary |= _write(dataset, manifest, FORMATS[format_name](output))
        if not output.records:
            reasons = " ".join(found["why"] for found in summary["left_out"].values())
            raise BadInput(f"No dialogue of {dataset} fits the {format_name} format. {reasons} Choose another format.")
        source = {"name": manifest.spec["name"], "version": manifest.version}
        origin = {"dataset": source | manifest.model_dump(include={"shards", "credits"}), "code_version": __version__}
        output.document(SUMMARY, summary | origin)
    return summary


def _write(dataset: Path, manifest: Manifest, writer: Format) -> dict[str, Any]:
    taken, left_out, altered = dict.fromkeys(manifest.counts.splits, 0), Counter[str](), Counter[str]()
    for item in _items(dataset, manifest):
        try:
            writer.add(item)
            taken[item.split] = taken.get(item.split, 0) + 1
        except LeftOut as error:
            left_out[error.reason] += 1
            writer.output.line(OMISSIONS, f"{item.key}\tleft_out\t{error.reason}")
        for reason in sorted(item.notes):
            altered[reason] += 1
            writer.output.line(OMISSIONS, f"{item.key}\taltered\t{reason}")
    writer.finish()
    return {
        "splits": taken,
        "records": dict(sorted(writer.output.records.items())),
        "left_out": _explained(left_out),
        "altered": _explained(altered),
    }


def _explained(counts: Counter[str]) -> dict[str, dict[str, Any]]:
    return {reason: {"dialogues": count, "why": WHY[reason]} for reason, count in counts.most_common()}


def _check(dataset: Path, shard: Shard) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", shard.split):
        raise BadInput(f"{dataset / MANIFEST} is damaged: '{shard.split}' is not a split's name. Restore it.")
    # The name carries the hash too, so a manifest that was edited to match is not enough.
    if not (is_intact(dataset, shard) and shard.path.endswith(f"{shard.sha256[:16]}.parquet")):
        raise _damaged(dataset, shard, "is missing or damaged")


def _items(dataset: Path, manifest: Manifest) -> Iterator[Item]:
    seen = Counter[str]()
    for shard in manifest.shards:
        try:
            for row, audio in zip(read_rows(dataset, shard), read_clips(dataset, shard), strict=True):
                if row.split != shard.split:
                    raise _damaged(dataset, shard, f"holds {row.split} rows, but is listed under {shard.split}")
                clips = {target: flac for (target, _), flac in zip(row.turns(), audio, strict=True) if flac}
                yield Item(row, shard.split, seen[shard.split], clips)
                seen[shard.split] += 1
        except (pa.ArrowException, OSError, ValueError) as error:
            raise _damaged(dataset, shard, f"cannot be read ({' '.join(str(error).split())[:160]})") from error


def _damaged(dataset: Path, shard: Shard, fault: str) -> CheckFailed:
    return CheckFailed(f"{dataset / shard.path} {fault}, so nothing was exported. Restore it, or build again.")
