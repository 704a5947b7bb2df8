"""Run the whole audit. The manifest only says what is held out; every finding comes from the shards."""

from pathlib import Path
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Files, connect
from tonewright.audit.emotions import label_recall
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.audit.shortcuts import run_probes
from tonewright.store.dataset import read_manifest


def audit_dataset(folder: Path, against: Path | None) -> dict[str, Any]:
    others = None
    if against is not None:
        with connect(Files.present(against)) as database:
            others = read_sides(database, _held_out(against), prefix="other:")
    with connect(Files.present(folder)) as database:
        held_out = _held_out(folder)
        overlap = find_overlap(read_sides(database, held_out), others)
        return {
            "ok": not any(entry["held_out"] for entry in overlap),
            "overlap": overlap,
            "shortcuts": run_probes(database),
            "held_out": held_out,
            "balance": composition.balance(database),
            "yield": composition.yields(database),
            "listeners": label_recall(database),
            "diversity": composition.diversity(database),
        }


def _held_out(folder: Path) -> dict[str, list[str]]:
    manifest = read_manifest(folder)
    return manifest.held_out if manifest else {}
