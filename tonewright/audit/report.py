"""The whole audit. The manifest supplies only the promises; every fact comes from the shards."""

from pathlib import Path
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Files, connect
from tonewright.audit.listeners import listeners
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.audit.shortcuts import run_probes
from tonewright.store.dataset import read_manifest


def audit_dataset(folder: Path, against: Path | None) -> dict[str, Any]:
    others = None
    if against is not None:
        with connect(Files.present(against)) as database:
            others = read_sides(database, _promises(against), prefix="other:")
    with connect(Files.present(folder)) as database:
        promises = _promises(folder)
        overlap = find_overlap(read_sides(database, promises), others)
        return {
            "ok": not any(entry["held_out"] for entry in overlap),
            "overlap": overlap,
            "shortcuts": run_probes(database),
            "held_out": promises,
            "balance": composition.balance(database),
            "yield": composition.yields(database),
            "listeners": listeners(database),
            "diversity": composition.diversity(database),
        }


def _promises(folder: Path) -> dict[str, list[str]]:
    manifest = read_manifest(folder)
    return manifest.held_out if manifest else {}
