"""Find two names that sound like one person, from the embeddings that `qc.speaker` stored. It needs no model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from tonewright.audio.clip import Samples
from tonewright.audit.database import Database
from tonewright.qc.speaker.embeddings import centroid, unpack
from tonewright.schemas.promises import Promises
from tonewright.schemas.speakers import speaker_keys

MIN_CLIPS, _MAX_CLIPS, _PAIRS_SHOWN = 3, 200, 20
_REMEDY = "Listen to both. If they are one person, give them one `speaker`, and remake one of the splits."

# Each kept clip's embedding, by split and name. A mix sounds like its room or scene, so it is left out, and so is the
# named assistant, which no split holds out.
_EMBEDDINGS = f"""
WITH parsed AS (
    SELECT id, target, stage, generator, model, number, params FROM steps
    WHERE stage IN ('tts', 'mix', 'check') AND json_valid(params)),
clips AS (
    SELECT id, target, bool_or(stage = 'mix') AS is_mixed,
        arg_max(params, number) FILTER (stage = 'tts') AS spoken,
        arg_max(params, number) FILTER (stage = 'check' AND generator = 'speaker') AS measured,
        arg_max(model, number) FILTER (stage = 'check' AND generator = 'speaker') AS encoder
    FROM parsed GROUP BY ALL)
SELECT split, encoder, coalesce(spoken ->> 'speaker', voice), min(id),
    max(try_cast(measured ->> 'same_person' AS DOUBLE)) AS same_person,
    arg_min(measured ->> 'embedding', md5(id || target), {_MAX_CLIPS})
FROM clips JOIN turns USING (id, target)
WHERE voice IS NOT NULL AND (measured ->> 'embedding') IS NOT NULL
    AND (NOT is_mixed OR (measured ->> 'before_mix') = 'true')
    AND (spoken ->> 'is_named_assistant') IS DISTINCT FROM 'true'
GROUP BY ALL HAVING count(DISTINCT sha256) >= {MIN_CLIPS} AND same_person IS NOT NULL ORDER BY ALL
"""
_ANY = "SELECT 1 FROM dialogues WHERE list_contains([step.generator FOR step IN provenance IF step.stage = 'check'], ?)"


@dataclass(frozen=True)
class SplitVoices:
    """The mean embedding of each name in one split, by one encoder."""

    name: str  # the split, with a prefix if it is another dataset's
    split: str
    promises: Promises
    encoder: str
    same_person: float
    speakers: list[str]
    rows: list[str]  # an example of each
    centroids: Samples


def read_voices(database: Database, promises: Promises, prefix: str = "") -> list[SplitVoices]:
    if not database.execute(f"{_ANY} LIMIT 1", ["speaker"]).fetchall():
        return []
    found = defaultdict(list)
    for split, encoder, speaker, row, limit, embeddings in database.sql(_EMBEDDINGS).fetchall():
        found[split, encoder].append((speaker, row, limit, centroid(map(unpack, embeddings))))
    sides = []
    for (split, encoder), voices in found.items():
        speakers, rows, limits, means = map(list, zip(*voices, strict=True))
        sides.append(
            SplitVoices(prefix + split, split, promises, encoder, max(limits), speakers, rows, np.stack(means))
        )
    return sides


def find_same_speakers(sides: list[SplitVoices], others: list[SplitVoices] | None = None) -> list[dict[str, Any]]:
    """Compare the splits with each other, and with another dataset's. Findings have the form of `find_overlap`'s."""
    pairs = [*combinations(sides, 2), *product(sides, others or [])]
    return [entry for one, other in pairs if one.encoder == other.encoder for entry in _compare(one, other)]


def _compare(one: SplitVoices, other: SplitVoices) -> Iterator[dict[str, Any]]:
    scores = one.centroids @ other.centroids.T
    alike = [
        (float(scores[a, b]), a, b)
        for a, b in np.argwhere(scores >= max(one.same_person, other.same_person))
        if speaker_keys(one.speakers[a]).isdisjoint(speaker_keys(other.speakers[b]))  # one name is found as a name
    ]
    if shown := sorted(alike, reverse=True)[:_PAIRS_SHOWN]:
        axes = {*one.promises.axes(one.split, other.split), *other.promises.axes(other.split, one.split)}
        yield {
            "kind": "voice",
            "splits": [one.name, other.name],
            "shared": [f"{one.speakers[a]} and {other.speakers[b]} ({score:.2f})" for score, a, b in shown],
            "samples": list(dict.fromkeys(row for _, a, b in shown for row in (one.rows[a], other.rows[b]))),
            "held_out": "voice" in axes and one.split != other.split,
            "what": "voices that sound like one person",
            "count": len(alike),
            "remedy": _REMEDY,
        }
