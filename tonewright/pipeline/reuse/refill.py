"""Journal the published rows again, with what their slots drew, so that none is bought twice."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from tonewright.pipeline.planning.fingerprints import script_fingerprint
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.slot_notes import (
    note_draw,
    note_dropped,
    note_spent_attempts,
    spent_attempts,
    stored_draw,
    why_dropped,
)
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.slot import Draw
from tonewright.store.dataset import stored_shards
from tonewright.store.refill import is_journalled, note_journalled, refill_journal
from tonewright.store.shards import has_its_hash, read_rows_at


def refill_from_shards(context: StageContext, folder: Path) -> None:
    """Journal the rows of every version, in case `.work` was deleted since. Each shard is read once."""
    for path in stored_shards(folder):
        if is_journalled(context.journal, path) or not has_its_hash(path):
            continue
        for rows in in_groups(read_rows_at(path)):
            for row in rows:
                refill_journal(context.journal, row)
            _refill_slot_notes(context, rows)
        note_journalled(context.journal, path)


def in_groups(rows: Iterable[Dialogue]) -> Iterator[list[Dialogue]]:
    """The rows of each script together, as a shard always holds them. A reject or an imported row stands alone."""
    groups = groupby(rows, lambda row: row.id if isinstance(row, Reject) or row.is_imported else row.group)
    return (list(group) for _, group in groups)


def _refill_slot_notes(context: StageContext, rows: list[Dialogue]) -> None:
    """Note again that a row was dropped, or what its slot drew and how many attempts it took."""
    first, plan, journal = rows[0], context.plan, context.journal
    if isinstance(first, Reject):
        if first.is_dropped and not why_dropped(journal, first.id):
            note_dropped(journal, first.id, Fault(first.reason, first.detail))
        return
    part = split.part_at(first.slot) if (split := plan.splits.get(first.split)) and not split.source_rows else None
    if not part or first.is_imported or (first.recipe, len(rows)) != (part.kind, part.group_size):
        return
    labels, names = part.labels_of(first), {step.stage: step.generator for step in reversed(first.provenance)}
    is_offered = all(labels.get(axis) in values for axis, values in part.sampler.labels.items())
    planned, update = part.slot_of(first), {"llm": names.get("llm", ""), "tts": names.get("tts", "")}
    for own in [planned.labels, labels] if is_offered else [planned.labels]:
        draw = Draw.of_rows(rows).model_copy(update=update | {"labels": own})
        if draw.language not in part.sampler.languages:
            return
        if script_fingerprint(plan, slot := part.sampler.as_drawn(planned.index, draw)) == first.script_fingerprint:
            if first.attempt - plan.spec.qc.attempts > spent_attempts(journal, slot):
                note_spent_attempts(journal, slot, first.attempt - plan.spec.qc.attempts)
            elif first.attempt <= plan.spec.qc.attempts and stored_draw(journal, slot) is None:
                note_draw(journal, slot)  # a later attempt's is not the draw that the slot began with
            return
