"""How many scripts each check rejected, and the yield by label and generator."""

from collections import Counter, defaultdict
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Database
from tonewright.qc.checks.content import ContentCheck
from tonewright.qc.checks.emotion import EmotionCheck
from tonewright.qc.checks.signal import SignalCheck
from tonewright.qc.checks.text import TextCheck
from tonewright.qc.checks.words import WordCheck
from tonewright.schemas.manifest import Manifest

WORD_FAULTS = WordCheck.reasons
# Each check's reasons, by its title and by the stage of provenance that shows that it ran, if it is an optional one.
_CHECKS: dict[tuple[str, str | None], tuple[str, ...]] = {
    ("Script passed", None): (
        *("bad_reply", *TextCheck.reasons, *ContentCheck.reasons),
        *("duplicate", "near_duplicate", "same_words", "lost_words"),
        *("not_neutral", "no_contrast", "wrong_request", "invalid_call", "spoken_call", "uneven_lengths"),
    ),
    ("Judge passed", "judge"): ("grade_contradicted", "nonsense", "invented_fact", "unsafe", "judge_error"),
    ("Signal passed", None): ("unclear_reading", "synthesis_error", "unreadable", *SignalCheck.reasons),
    ("Cues passed", "mix"): ("cue_missed",),
    ("Words passed", WordCheck.stage): WordCheck.reasons,
    ("Emotion passed", EmotionCheck.stage): EmotionCheck.reasons,
}
# From the provenance, since the package of a user's check need not be installed where the report is made.
_ADDED_CHECKS = """
SELECT step.generator, list(DISTINCT step.outcome) FROM (
    SELECT unnest(provenance) AS step FROM (FROM dialogues UNION ALL BY NAME FROM rejects))
WHERE step.stage = 'check' AND step.outcome NOT IN ('recorded', 'check_error') GROUP BY 1 ORDER BY 1
"""
_ALWAYS_SHOWN = {"emotion": "query emotion", "llm": "LLM", "tts": "TTS"}
# Only what is known before speech: a label that comes with the voice is null in a rejected script.
_MORE_AXES = {"event": "query.event", "language": "language", "split": "split", "task": "task"}


def group_sizes(database: Database, manifest: Manifest) -> dict[str, int]:
    """Return the rows that one script makes in each split. A failed script is one reject, whatever that number."""
    query = 'SELECT split, min(size) FROM (SELECT split, count(*) AS size FROM dialogues GROUP BY split, "group")'
    sizes = dict(database.sql(f"{query} GROUP BY split").fetchall())
    return {name: 1 if split.get("source") else sizes.get(name, 1) for name, split in manifest.spec["splits"].items()}


def funnel(database: Database, manifest: Manifest, rows_a_script: dict[str, int]) -> dict[str, Any]:
    """Count the scripts that were planned and drafted, and those left after each check."""
    counts, planned = manifest.counts, manifest.spec["splits"]
    accepted = sum(rows // rows_a_script.get(split, 1) for split, rows in counts.splits.items())
    drafted = left = accepted + sum(counts.rejected.values())
    ran = {None, *(stage for (stage,) in database.sql("SELECT DISTINCT stage FROM steps").fetchall())}
    checks = _CHECKS | {(f"{name} passed", None): tuple(ends) for name, ends in database.sql(_ADDED_CHECKS).fetchall()}
    others = tuple(reason for reason in counts.rejected if not any(reason in known for known in checks.values()))
    stages = []
    for (name, stage), reasons in (checks | {("Other checks passed", "other"): others}).items():
        lost = Counter({reason: count for reason, count in counts.rejected.items() if reason in reasons})
        if lost or stage in ran:
            left -= lost.total()
            stages.append({"name": name, "left": left, "lost": lost.total(), "reasons": lost.most_common()})
    return {
        "planned": sum(split["size"] // rows_a_script[name] for name, split in planned.items()),
        "drafted": drafted,
        "stages": stages,
        "accepted": accepted,
        "rows_a_script": max(rows_a_script.values(), default=1),
    }


def yields(database: Database, rows_a_script: dict[str, int]) -> dict[str, list[dict[str, Any]]]:
    """Axis -> each value's accepted and drafted rows, over all splits."""
    totals: dict[str, defaultdict[str, Counter[str]]] = {axis: defaultdict(Counter) for axis in _ALWAYS_SHOWN}
    for row in sorted(composition.yields(database, **_MORE_AXES), key=lambda row: row["by"]):
        drafted = row["accepted"] + row["rejected"] * rows_a_script.get(row["split"], 1)
        totals.setdefault(row["by"], defaultdict(Counter))[row["value"]].update(
            accepted=row["accepted"], drafted=drafted
        )
    return {
        _ALWAYS_SHOWN.get(axis, axis): [{"value": value, **values[value]} for value in sorted(values)]
        for axis, values in totals.items()
        if len(values) > (0 if axis in _ALWAYS_SHOWN else 1)
    }
