"""Run the whole audit. The manifest only says what is held out; every finding comes from the shards."""

from pathlib import Path
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Files, connect
from tonewright.audit.emotions import label_recall
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.audit.shortcuts import run_probes
from tonewright.schemas.promises import Promises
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
            "held_out": promises.held_out,
            "held_out_from": promises.held_out_from,
            "balance": composition.balance(database),
            "yield": composition.yields(database),
            "listeners": label_recall(database),
            "diversity": composition.diversity(database),
        }


def _promises(folder: Path) -> Promises:
    manifest = read_manifest(folder)
    return manifest.promises() if manifest else Promises({})
