"""The audit's overlap, as a matrix of what is shared by which pair of splits."""

from itertools import combinations
from typing import Any

from tonewright.audit.database import Database
from tonewright.audit.overlap import find_overlap, read_sides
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
    rows = []
    for kind, title in _KINDS.items():
        cells = []
        for one, other in pairs:
            entries = [entry for entry in found if (entry["kind"], entry["splits"]) == (kind, [one.name, other.name])]
            promised = kind in (*one.held_out, *other.held_out)
            state = "shared" if entries else "held out" if promised else "apart"
            cells.append({"state": "leak" if any(e["held_out"] for e in entries) else state, "entries": entries})
        rows.append({"title": title, "cells": cells})
    return {
        "pairs": [(one.name, other.name) for one, other in pairs],
        "rows": rows,
        "leaks": sum(entry["held_out"] for entry in found),
    }
