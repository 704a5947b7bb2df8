"""Label balance, yield, and how varied the text is."""

from collections import Counter
from itertools import pairwise
from typing import Any

from tonewright.audit.database import Database, records
from tonewright.qc.text.similarity import normalize_text
from tonewright.schemas.labels import LABEL_AXES

_TEXTS_SAMPLED = 1000  # the share of distinct words falls with size, so sizes must match to be compared

_YIELD_AXES = {
    "emotion": "coalesce(query.emotion, query.semantic_emotion)",
    "llm": "[s.generator FOR s IN provenance IF s.stage = 'llm'][1]",
    "tts": "[s.generator FOR s IN provenance IF s.stage = 'tts'][1]",
}
_YIELD = """
SELECT split, key.axis AS "by", key.value AS value, sum(ok)::INT AS accepted, sum(1 - ok)::INT AS rejected,
    round(avg(ok), 3) AS yield
FROM (SELECT split, ok, unnest([{axes}]) AS key
    FROM (SELECT *, 1 AS ok FROM dialogues UNION ALL BY NAME SELECT *, 0 AS ok FROM rejects))
WHERE key.value IS NOT NULL GROUP BY ALL ORDER BY ALL
"""


def balance(database: Database) -> dict[str, dict[str, dict[str, int]]]:
    """Split -> axis -> label -> queries."""
    found: dict[str, dict[str, dict[str, int]]] = {}
    for axis in LABEL_AXES:
        query = f"SELECT split, query.{axis} AS label, count(*) FROM dialogues WHERE label IS NOT NULL GROUP BY ALL"
        for split, label, count in sorted(database.sql(query).fetchall()):
            found.setdefault(split, {}).setdefault(axis, {})[label] = count
    return found


def yields(database: Database, **more_axes: str) -> list[dict[str, Any]]:
    """Count accepted and rejected rows by split and by each value of each axis. An axis is an SQL expression."""
    axes = (f"{{'axis': '{name}', 'value': {value}}}" for name, value in (_YIELD_AXES | more_axes).items())
    return records(database, _YIELD.format(axes=", ".join(axes)))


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
