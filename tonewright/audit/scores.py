"""The speaker similarity and sound quality of the kept clips, by emotion."""

from typing import Any

from tonewright.audit.database import Database, records

SCORES = ("speaker_similarity", "quality")
_BY_EMOTION = """
SELECT '{score}' AS score, split, emotion, count(*) AS clips, round(quantile_cont({score}, 0.1), 3) AS p10,
    round(median({score}), 3) AS median, round(quantile_cont({score}, 0.9), 3) AS p90
FROM turns WHERE {score} IS NOT NULL GROUP BY ALL ORDER BY split, emotion
"""


def scores_by_emotion(database: Database) -> list[dict[str, Any]]:
    """One entry for each `score`, `split` and `emotion` that has measured `clips`, with `p10`, `median` and `p90`."""
    return [entry for score in SCORES for entry in records(database, _BY_EMOTION.format(score=score))]
