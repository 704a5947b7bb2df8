"""Run the whole audit. The manifest only says what is held out; every finding comes from the shards."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from tonewright.audit import composition
from tonewright.audit.comparison import compare_splits
from tonewright.audit.database import Files, connect
from tonewright.audit.duplicates import DuplicateAudit, max_similarity_of
from tonewright.audit.emotions import label_recall
from tonewright.audit.overlap import read_sides
from tonewright.audit.scores import scores_by_emotion
from tonewright.audit.shortcuts import run_probes, sample_rows
from tonewright.audit.speakers import read_voices
from tonewright.audit.variety import measure_variety
from tonewright.qc.vectors import VectorCache
from tonewright.schemas.promises import Promises
from tonewright.store.dataset import WORK, read_manifest


def audit_dataset(folder: Path, against: Path | None) -> dict[str, Any]:
    manifests = [read_manifest(one) for one in (folder, against) if one]
    with ExitStack() as stack:
        cache = stack.enter_context(closing(VectorCache(folder / WORK, read_only=True)))
        duplicates, others, other_contents = DuplicateAudit(max_similarity_of(*manifests), cache), None, []
        other_voices = []
        if against is not None:
            with connect(files := Files.present(against)) as database:
                others = read_sides(database, _promises(against), prefix="other:")
                other_voices = read_voices(database, _promises(against), prefix="other:")
                other_contents = duplicates.read(database, files, prefix="other:")
        database = stack.enter_context(connect(files := Files.present(folder)))
        promises, contents = _promises(folder), duplicates.read(database, files)
        overlap = compare_splits(database, promises, duplicates, contents, others, other_contents, other_voices)
        return {
            "ok": not any(entry["held_out"] for entry in overlap),
            "overlap": overlap,
            "duplicates": duplicates.within_splits(contents),
            "shortcuts": run_probes(database),
            "held_out": promises.held_out,
            "held_out_from": promises.held_out_from,
            "balance": composition.balance(database),
            "yield": composition.yields(database),
            "listeners": label_recall(database),
            "scores": scores_by_emotion(database),
            "diversity": composition.diversity(database),
            "variety": measure_variety(sample_rows(database)),
        }


def _promises(folder: Path) -> Promises:
    manifest = read_manifest(folder)
    return manifest.promises() if manifest else Promises({})
