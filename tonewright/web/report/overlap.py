"""The audit's overlap, arranged by pair of splits and by what is shared."""

from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any

from tonewright.audit.comparison import compare_splits
from tonewright.audit.database import Database, Files, records
from tonewright.audit.duplicates import DuplicateAudit, max_similarity_of
from tonewright.qc.vectors import VectorCache
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import WORK

_KINDS = {
    "llm": "LLM family",
    "tts": "TTS family",
    "voice": "Voices",
    "prompt": "LLM prompts",
    "topic": "Topics",
    "text": "Text",
    "audio": "Audio",
    "checker": "Checking models",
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


def overlap_by_pair(database: Database, files: Files, manifest: Manifest, folder: Path) -> dict[str, Any]:
    """Compare every row, as `audit` does. Gives the number of `leaks`, and for each of the `pairs` its findings."""
    promises = manifest.promises()
    with closing(VectorCache(folder / WORK, read_only=True)) as cache:
        duplicates = DuplicateAudit(max_similarity_of(manifest), cache)
        found = compare_splits(database, promises, duplicates, duplicates.read(database, files))
    recorded = {row["split"]: row for row in records(database, _RECORDED)}

    def cell(kind: str, pair: tuple[str, str]) -> dict[str, Any]:
        entries = [entry for entry in found if entry["kind"] == kind and set(entry["splits"]) == set(pair)]
        # Rows that name no voice or model cannot show that theirs differs.
        silent = [split for split in pair if not recorded.get(split, {}).get(kind, split in recorded)]
        if entries:
            state = "leak" if any(entry["held_out"] for entry in entries) else "shared"
        elif silent:
            state = "unknown"
        else:
            state = "held out" if promises.keeps_apart(*pair, kind) else "not shared"
        return {"state": state, "entries": entries, "silent": silent}

    # A split or a kind that the audit finds is shown even if the manifest or this file does not name it.
    splits = dict.fromkeys([*promises.held_out, *sorted({*recorded, *(s for entry in found for s in entry["splits"])})])
    titles = _KINDS | {entry["kind"]: entry["kind"].capitalize() for entry in found if entry["kind"] not in _KINDS}
    return {
        "pairs": {pair: {titles[kind]: cell(kind, pair) for kind in titles} for pair in combinations(splits, 2)},
        "leaks": sum(entry["held_out"] for entry in found),
    }
