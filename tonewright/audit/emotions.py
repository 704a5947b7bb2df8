"""How often the emotion classifier and the witness classifier agree with the labels, read from the shards."""

from typing import Any

from tonewright.audit.database import Database
from tonewright.qc.emotion.confusion import STAGES, EmotionConfusion

# The keys of a classifier's scores are the labels that it knows.
_KNOWN = f"""
SELECT stage, split, unnest(json_keys(params, '$.scores')) FROM (
    SELECT stage, split, any_value(params) AS params FROM steps
    WHERE stage IN {STAGES} AND contains(params, '"scores"') GROUP BY ALL)
WHERE json_valid(params)
"""
_CLIPS = """
SELECT split, emotion, heard_emotion, witness_emotion, count(*) FROM turns
WHERE sha256 IS NOT NULL AND emotion IS NOT NULL GROUP BY ALL
"""


def read_confusion(database: Database) -> EmotionConfusion:
    confusion = EmotionConfusion()
    for stage, split, label in database.sql(_KNOWN).fetchall():
        confusion.known[stage, split].add(label)
    for split, label, gate, witness, clips in database.sql(_CLIPS).fetchall():
        confusion.clips[split, label, gate, witness] = clips
    return confusion


def label_recall(database: Database) -> list[dict[str, Any]]:
    """Return, by split and label, the share of clips that each classifier gave that label."""
    confusion = read_confusion(database)
    return [
        {"split": split, "emotion": label, "clips": heard.clips}
        | {"gate": _share(heard.gate, heard.clips), "witness": _share(heard.witness, heard.clips)}
        for split in sorted({split for split, *_ in confusion.clips})
        for label, heard in confusion.by_emotion(split).items()
    ]


def _share(count: int | None, clips: int) -> float | None:
    return None if count is None else round(count / clips, 3)
