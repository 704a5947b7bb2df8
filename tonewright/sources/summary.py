"""What `plan` shows of a source."""

from contextlib import suppress
from typing import Any

from tonewright.audio.clip import UnreadableAudio
from tonewright.sources.rows import SourceRow

_MEASURED = 300  # recordings; the hours of a larger source are scaled up from so many, evenly spaced


def describe_source(rows: list[SourceRow]) -> dict[str, Any]:
    """`rows` counts the whole source. The other figures are for the rows that the split takes."""
    corpus = rows[0].corpus
    listed = [cell for row in rows for cell in row.recordings.values()]
    present = [cell for cell in listed if not cell.is_missing]
    sample, seconds = present[:: len(present) // (_MEASURED + 1) + 1], 0.0
    for cell in sample:
        with suppress(OSError, UnreadableAudio):
            seconds += cell.seconds()
    return {
        "layout": corpus.layout,
        "rows": corpus.rows,
        "recordings": len(present),
        "missing_recordings": len(listed) - len(present),
        "hours": round(seconds * len(present) / max(len(sample), 1) / 3600, 6),
        "hours_estimated": len(sample) < len(present),
        "speakers": len({turn.voice for row in rows if row.recordings for turn in row.turns(True) if turn.voice}),
        "columns_used": corpus.columns,
        "columns_unused": corpus.unused,
        "trusted": rows[0].source.trusted,
    }
