"""The audit's overlap, as a matrix of what is shared by which pair of splits."""

from itertools import combinations
from typing import Any

from tonewright.audit.database import Database
from tonewright.audit.overlap import Side, find_overlap, read_sides
from tonewright.schemas.manifest import Manifest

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


def overlap_matrix(database: Database, manifest: Manifest) -> dict[str, Any]:
    sides = read_sides(database, manifest.held_out) if len(manifest.counts.splits) > 1 else []
    found, pairs = find_overlap(sides), list(combinations(sides, 2))
    return {
        "pairs": [(one.name, other.name) for one, other in pairs],
        "rows": {title: [_cell(kind, pair, found) for pair in pairs] for kind, title in _KINDS.items()},
        "leaks": sum(entry["held_out"] for entry in found),
    }


def _cell(kind: str, pair: tuple[Side, Side], found: list[dict[str, Any]]) -> dict[str, Any]:
    entries = [entry for entry in found if (entry["kind"], entry["splits"]) == (kind, [side.name for side in pair])]
    # Rows that name no voice or model cannot show that theirs is apart.
    silent = [side.name for side in pair if kind != "text" and not side.made_of.uses[kind]]
    if entries:
        state = "leak" if any(entry["held_out"] for entry in entries) else "shared"
    elif silent:
        state = "none"
    else:
        state = "held out" if any(kind in side.held_out for side in pair) else "apart"
    return {"state": state, "entries": entries, "silent": silent}
