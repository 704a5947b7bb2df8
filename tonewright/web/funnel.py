"""Where drafts were lost, from the manifest's counts, and which labels and generators lost them."""

from collections import Counter, defaultdict
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Database
from tonewright.schemas.manifest import Manifest

WORD_FAULTS = ("error_rate", "inserted_words", "dropped_words")
_STAGES = {
    "Script passed": (
        *("bad_reply", "control_token", "stage_direction", "unspeakable", "no_words", "too_long", "wrong_language"),
        *("repeated_turn", "copied_example", "duplicate", "near_duplicate", "same_words"),
    ),
    "Signal passed": ("synthesis_error", "silent", "clipped", "long_silence", "too_fast", "too_slow"),
    "Words passed": WORD_FAULTS,
    "Emotion passed": ("wrong_emotion", "weak_emotion"),
}
_OTHER = "Other checks passed"
_ALWAYS_SHOWN = {"emotion": "query emotion", "llm": "LLM", "tts": "TTS"}
# Only what is known before speech: a label that comes with the voice is null in a rejected script.
_MORE_YIELDS = """
SELECT key.axis, key.value, sum(ok)::INT, sum(1 - ok)::INT FROM (
    SELECT ok, unnest([{'axis': 'split', 'value': split}, {'axis': 'language', 'value': language},
        {'axis': 'task', 'value': task}, {'axis': 'event', 'value': query.event}]) AS key
    FROM (SELECT *, 1 AS ok FROM dialogues UNION ALL BY NAME SELECT *, 0 AS ok FROM rejects))
WHERE key.value IS NOT NULL GROUP BY ALL ORDER BY ALL
"""


def funnel(manifest: Manifest) -> dict[str, Any]:
    counts = manifest.counts
    accepted = sum(counts.splits.values())
    drafted = left = accepted + sum(counts.rejected.values())
    lost = {stage: Counter[str]() for stage in _STAGES}
    for reason, count in counts.rejected.items():
        stage = next((stage for stage, reasons in _STAGES.items() if reason in reasons), _OTHER)
        lost.setdefault(stage, Counter())[reason] = count
    stages = []
    for stage, reasons in lost.items():
        left -= reasons.total()
        stages.append({"name": stage, "left": left, "lost": reasons.total(), "reasons": reasons.most_common()})
    planned = sum(manifest.spec["splits"].get(name, {}).get("size") or rows for name, rows in counts.splits.items())
    return {"planned": planned, "drafted": drafted, "stages": stages, "accepted": accepted}


def yields(database: Database) -> dict[str, list[dict[str, Any]]]:
    """Axis -> each value's accepted and drafted rows, over all splits."""
    rows = [(row["by"], row["value"], row["accepted"], row["rejected"]) for row in composition.yields(database)]
    totals: dict[str, defaultdict[str, Counter[str]]] = {axis: defaultdict(Counter) for axis in _ALWAYS_SHOWN}
    for axis, value, accepted, rejected in [*rows, *database.sql(_MORE_YIELDS).fetchall()]:
        totals.setdefault(axis, defaultdict(Counter))[value].update(accepted=accepted, drafted=accepted + rejected)
    return {
        _ALWAYS_SHOWN.get(axis, axis): [{"value": value, **values[value]} for value in sorted(values)]
        for axis, values in totals.items()
        if len(values) > (0 if axis in _ALWAYS_SHOWN else 1)
    }
