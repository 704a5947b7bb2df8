"""Label balance, yield, and how varied the text is."""

from collections import Counter
from itertools import pairwise
from typing import Any

from tonewright.audit.database import Database, records
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.labels import LABEL_AXES

_TEXTS_SAMPLED = 1000  # the share of distinct words falls with size, so sizes must match to be compared

_BALANCE_AXES = (*LABEL_AXES, "channel")
_YIELD_AXES = {
    "emotion": "coalesce(query.emotion, query.semantic_emotion)",
    "llm": "[s.generator FOR s IN provenance IF s.stage = 'llm'][1]",
    "tts": "[s.generator FOR s IN provenance IF s.stage = 'tts'][1]",
    "recipe": "recipe",
}
# The rows of one script share a group, but so may the separate rows of an import.
SCRIPT = """hash(split, CASE WHEN list_contains([s.stage FOR s IN provenance], 'import') THEN id ELSE "group" END)"""
IS_DROPPED = "len([s FOR s IN provenance IF s.stage = 'edit' AND s.outcome = 'dropped']) > 0"
# A script that fails is stored as one reject. One that a person drops becomes a reject for each of its rows.
_REJECTED_SCRIPT = f"CASE WHEN {IS_DROPPED} THEN {SCRIPT} ELSE hash(id) END"
_YIELD = """
SELECT split, key.axis AS "by", key.value AS value, count(DISTINCT script) FILTER (ok) AS accepted,
    count(DISTINCT script) FILTER (NOT ok) AS rejected, round(accepted / (accepted + rejected), 3) AS yield
FROM (SELECT split, true AS ok, {kept} AS script, unnest([{axes}]) AS key FROM dialogues
    UNION ALL SELECT split, false, {lost}, unnest([{axes}]) FROM rejects)
WHERE key.value IS NOT NULL GROUP BY 1, 2, 3 ORDER BY ALL
"""
_REJECTIONS = f"""
SELECT reason, step.stage AS stage, CASE WHEN step.stage = 'check' THEN step.generator END AS "check",
    count(DISTINCT script) AS scripts, count(*) AS rows
FROM (SELECT reason, {_REJECTED_SCRIPT} AS script,
    [{{'stage': s.stage, 'generator': s.generator}} FOR s IN provenance
        IF s.outcome = reason OR (s.stage = 'edit' AND s.outcome = 'dropped')][-1] AS step FROM rejects)
GROUP BY ALL ORDER BY scripts DESC, reason, stage, "check"
"""


def balance(database: Database) -> dict[str, dict[str, dict[str, int]]]:
    """Split -> axis -> label -> queries."""
    labels = ", ".join(f"query.{axis}" for axis in _BALANCE_AXES)
    combinations = database.sql(f"SELECT split, [{labels}], count(*) FROM dialogues GROUP BY ALL").fetchall()
    counts = Counter[tuple[str, int, str]]()
    for split, values, count in combinations:
        counts.update({(split, at, label): count for at, label in enumerate(values) if label is not None})
    found: dict[str, dict[str, dict[str, int]]] = {}
    for (split, at, label), count in sorted(counts.items()):
        found.setdefault(split, {}).setdefault(_BALANCE_AXES[at], {})[label] = count
    return found


def yields(database: Database, **more_axes: str) -> list[dict[str, Any]]:
    """Count accepted and rejected scripts by split and by each value of each axis. An axis is an SQL expression.

    A script of several rows counts once under each value that they have, or if it failed, under the failed row's.
    """
    axes = (f"{{'axis': '{name}', 'value': {value}}}" for name, value in (_YIELD_AXES | more_axes).items())
    return records(database, _YIELD.format(axes=", ".join(axes), kept=SCRIPT, lost=_REJECTED_SCRIPT))


def rejections(database: Database) -> list[dict[str, Any]]:
    """Count rejects by reason, and by the `stage` of the last step that ended with it, which is null if none did."""
    return records(database, _REJECTIONS)


def diversity(database: Database) -> list[dict[str, Any]]:
    query = f"""SELECT split, role, arg_min(text, md5(id || target), {_TEXTS_SAMPLED})
        FROM turns WHERE text <> '' GROUP BY ALL ORDER BY split, role DESC"""
    return [{"split": split, "role": role} | _variety(texts) for split, role, texts in database.sql(query).fetchall()]


def _variety(texts: list[str]) -> dict[str, Any]:
    lines = [normalize_text(text).split() for text in texts]
    words = [word for line in lines for word in line]
    pairs = [pair for line in lines for pair in pairwise(line)]
    ((opening, count),) = Counter(" ".join(line[:3]) for line in lines).most_common(1)
    return {
        "lines": len(lines),
        "mean_words": round(len(words) / len(lines), 1),
        "distinct_lines": round(len(set(map(tuple, lines))) / len(lines), 3),
        "distinct_words": round(len(set(words)) / max(1, len(words)), 3),
        "distinct_pairs": round(len(set(pairs)) / max(1, len(pairs)), 3),
        "commonest_opening": opening,
        "its_share": round(count / len(lines), 3),
    }
