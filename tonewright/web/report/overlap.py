"""The audit's overlap, as a matrix of what is shared by which pair of splits."""

from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any

from tonewright.audit.database import Database, Files, records
from tonewright.audit.duplicates import DuplicateAudit, max_similarity_of
from tonewright.audit.overlap import find_overlap, read_sides
from tonewright.qc.vectors import VectorCache
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import WORK

_KINDS = {
    "llm": "LLM family",
    "tts": "TTS family",
    "voice": "Voices",
    "prompt": "Prompts",
    "topic": "Topics",
    "text": "Text",
    "audio": "Audio",
    "checker": "Checkers",
}
_RECORDED = """
SELECT * FROM (
    SELECT split, true AS text, count(voice) > 0 AS voice, count(topic) > 0 AS topic, count(sha256) > 0 AS audio
    FROM turns GROUP BY split)
LEFT JOIN (
    SELECT split, bool_or(stage = 'llm') AS llm, bool_or(stage = 'tts') AS tts, count(prompt) > 0 AS prompt,
        bool_or(stage IN ('asr', 'emotion', 'judge')) AS checker
    FROM steps GROUP BY split) USING (split)
"""


def overlap_matrix(database: Database, manifest: Manifest, folder: Path) -> dict[str, Any]:
    promises = manifest.promises()
    if not (pairs := list(combinations(promises.held_out, 2))):
        return {"pairs": [], "rows": {}, "leaks": 0}
    found = find_overlap(read_sides(database, promises))
    with closing(VectorCache(folder / WORK, read_only=True)) as cache:
        duplicates = DuplicateAudit(max_similarity_of(manifest), cache)
        found += duplicates.between_splits(duplicates.read(database, Files.listed(folder)), promises.held_out)
    recorded = {row["split"]: row for row in records(database, _RECORDED)}

    def cell(kind: str, pair: tuple[str, str]) -> dict[str, Any]:
        entries = [entry for entry in found if entry["kind"] == kind and set(entry["splits"]) == set(pair)]
        # Rows that name no voice or model cannot show that theirs is apart.
        silent = [split for split in pair if not recorded.get(split, {}).get(kind, split in recorded)]
        if entries:
            state = "leak" if any(entry["held_out"] for entry in entries) else "shared"
        elif silent:
            state = "none"
        else:
            state = "held out" if promises.keeps_apart(*pair, kind) else "apart"
        return {"state": state, "entries": entries, "silent": silent}

    # A kind that the audit finds is shown even if it has no title here.
    titles = {entry["kind"]: entry["kind"].capitalize() for entry in found if entry["kind"] not in _KINDS}
    return {
        "pairs": pairs,
        "rows": {title: [cell(kind, pair) for pair in pairs] for kind, title in (_KINDS | titles).items()},
        "leaks": sum(entry["held_out"] for entry in found),
    }
