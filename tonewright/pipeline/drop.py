"""`tonewright drop`: publish a version without some rows, which become rejects."""

import shutil
from collections.abc import Collection
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from tonewright import __version__
from tonewright.audit.database import Files, connect
from tonewright.audit.query import ids_where
from tonewright.errors import BadInput, CheckFailed
from tonewright.files.table import read_table
from tonewright.files.text import read_text
from tonewright.pipeline.rows import drop_step
from tonewright.pipeline.stages.slot_notes import note_dropped
from tonewright.pipeline.stats import BuildStats
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.schemas.spec import Storage
from tonewright.store.buffers import RowBuffer
from tonewright.store.clips import ClipStore
from tonewright.store.dataset import WORK, exclusive, require_manifest
from tonewright.store.journal import Journal
from tonewright.store.publish import publish
from tonewright.store.shard_clips import keep_footer
from tonewright.store.shards import is_intact, read_rows, write_shards

_LONGEST_REASON = 200


def drop_rows(folder: Path, ids: Path | None, where: str | None, reason: str) -> dict[str, Any]:
    """Drop the rows that `ids` lists or `where` selects, each with the other rows of its script."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= _LONGEST_REASON:
        raise BadInput(f"Give a --reason of 1 to {_LONGEST_REASON} characters. It is stored with each dropped row.")
    require_manifest(folder)
    with exclusive(folder), closing(Journal(folder / WORK)) as journal, closing(RowBuffer()) as rewritten:
        manifest = require_manifest(folder)
        for shard in manifest.files:
            if not is_intact(folder, shard):
                raise CheckFailed(f"{folder / shard.path} is missing or damaged. Build the dataset again first.")
        chosen = _listed(folder, ids) if ids else ids_where(folder, where or "")
        stats, fault = BuildStats(dict(manifest.counts.splits)), Fault(reason, "a person dropped it")
        kept, dropped = [], []
        for shard in manifest.files:
            gone = _sort_rows(folder, shard, chosen, fault, stats, rewritten)
            kept += [] if gone else [shard]
            dropped += gone
        if dropped:
            manifest = _publish(folder, manifest, kept, rewritten, stats)
        for row_id in dropped:
            note_dropped(journal, row_id, fault)
        journal.flush()
    return {"dropped": len(dropped), "ids": dropped, "splits": manifest.counts.splits, "version": manifest.version}


def _sort_rows(
    folder: Path, shard: Shard, chosen: Collection[str], fault: Fault, stats: BuildStats, rewritten: RowBuffer
) -> list[str]:
    """Count a shard's rows. If any is dropped, all go to `rewritten`, and the dropped ids are returned."""
    scripts = () if shard.holds_rejects else groupby(read_rows(folder, shard), _script_of)
    groups = (list(rows) for _, rows in scripts)
    gone = {row.id: None for rows in groups if any(row.id in chosen for row in rows) for row in rows}
    for row in read_rows(folder, shard):
        if row.id in gone:
            fields = dict(row) | {"provenance": [*row.provenance, drop_step(fault)]}
            row = Reject(**fields, reason=fault.reason, detail=fault.detail)
        stats.count_kept([row])
        stats.describe(row)
        if gone:
            rewritten.add(row)
    return list(gone)


def _script_of(row: Dialogue) -> str:
    """An imported row's group is a conversation, not a script, unless it is a variant copied from another dataset."""
    return row.id if row.is_imported and not row.variant else row.group


def _publish(folder: Path, manifest: Manifest, shards: list[Shard], rows: RowBuffer, stats: BuildStats) -> Manifest:
    staged, storage = folder / WORK / "staged", Storage.model_validate(manifest.spec["storage"])
    shutil.rmtree(staged, ignore_errors=True)
    clips = ClipStore(folder / WORK, folder)
    for split in manifest.counts.splits:
        for kind in (Dialogue, Reject):
            shards += write_shards(rows.rows(kind, split), clips, storage, staged)
    changes = {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "code_version": __version__,
        "credits": stats.credits(),
        "counts": stats.counts(),
    }
    published = publish(folder, manifest.with_shards(shards).model_copy(update=changes), staged, {})
    shutil.rmtree(staged, ignore_errors=True)
    for shard in published.files:
        keep_footer(folder / shard.path, folder / WORK)
    return published


def _listed(folder: Path, path: Path) -> set[str]:
    """The ids in a file: one on each line, or a table with an `id` column."""
    with connect(Files.listed(folder)) as database:
        known = {
            row_id for (row_id,) in database.sql("SELECT id FROM dialogues UNION SELECT id FROM rejects").fetchall()
        }
    listed = [line.strip() for line in read_text(path).splitlines() if line.strip()]
    if not all(line.replace("-", "_").isidentifier() and line.lower() != "id" for line in listed):
        listed = [row.cells["id"] for row in read_table(path, required="id")]
    if unknown := [row_id for row_id in listed if row_id not in known]:
        raise BadInput(
            f"{path} has {len(unknown)} ids that {folder} does not, such as '{unknown[0][:80]}'. Nothing was dropped."
        )
    return set(listed)
