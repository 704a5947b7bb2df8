"""What the journal remembers of a slot between runs, besides the results of its calls."""

from tonewright.qc.verdict import Fault
from tonewright.schemas.base import digest
from tonewright.schemas.slot import Draw, Slot
from tonewright.store.journal import Journal


def note_draw(journal: Journal, slot: Slot) -> None:
    """Remember what a paid script was written for, so that adding a topic or a voice does not draw the slot anew."""
    if stored_draw(journal, slot) != (draw := Draw.of_slot(slot)):
        journal.put("slot", _key("draw", slot), draw.model_dump(), durable=False)


def stored_draw(journal: Journal, slot: Slot) -> Draw | None:
    value = journal.get(_key("draw", slot))
    return Draw.model_validate(value) if value else None


def note_spent_attempts(journal: Journal, slot: Slot, attempts: int) -> None:
    """Remember that a slot used up its attempts, so that a later run gives it more."""
    journal.put("slot", _key("attempts", slot), {"spent": attempts}, durable=False)


def spent_attempts(journal: Journal, slot: Slot) -> int:
    value = journal.get(_key("attempts", slot))
    return int(value["spent"]) if value else 0


def note_dropped(journal: Journal, row_id: str, fault: Fault) -> None:
    """Remember a row that the user dropped, so that it stays out even after an earlier version is restored."""
    journal.put("dropped", digest("dropped", row_id), {"reason": fault.reason, "detail": fault.detail})


def why_dropped(journal: Journal, row_id: str) -> Fault | None:
    value = journal.get(digest("dropped", row_id))
    return Fault(**value) if value else None


def _key(what: str, slot: Slot) -> str:
    return digest("slot", what, slot.split, slot.index, slot.seed)
