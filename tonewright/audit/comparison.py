"""Everything that splits share. `audit` and the report both ask here, so they find the same leaks."""

from collections.abc import Sequence
from typing import Any

from tonewright.audit.database import Database
from tonewright.audit.duplicates import DuplicateAudit, SplitContent
from tonewright.audit.overlap import SplitUsage, find_overlap, read_sides
from tonewright.audit.speakers import SplitVoices, find_same_speakers, read_voices
from tonewright.schemas.promises import Promises


def compare_splits(
    database: Database,
    promises: Promises,
    duplicates: DuplicateAudit,
    contents: list[SplitContent],
    others: list[SplitUsage] | None = None,
    other_contents: Sequence[SplitContent] = (),
    other_voices: list[SplitVoices] | None = None,
) -> list[dict[str, Any]]:
    """Everything that the splits share with each other, and with those of another dataset."""
    overlap = find_overlap(read_sides(database, promises), others)
    overlap += duplicates.between_splits(contents, promises.held_out, other_contents)
    return overlap + find_same_speakers(read_voices(database, promises), other_voices)
