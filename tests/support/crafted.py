"""Datasets of rows put together in the test, for shapes and faults that no build makes on demand."""

import json
from pathlib import Path

import numpy as np

from tonewright.audio.clip import Clip
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.spec import Storage
from tonewright.store.clips import ClipStore
from tonewright.store.shards import write_shards

_STORED = Path(__file__).parents[1] / "stored/format-1/manifest.json"


class Crafted:
    max_similarity = None

    def __init__(self, folder):
        self.folder, self.clips, self.rows = folder, ClipStore(folder / ".work"), []

    def turn(self, role, text, seconds=0.5, **fields):
        noise = np.random.default_rng(seed_from(text, fields)).normal(0, 0.1, round(seconds * 24_000))
        clip = {"sha256": self.clips.put(Clip(noise.astype("f"), 24_000).encode()), "duration": seconds}
        return Turn(role=role, text=text, **fields, **(clip if seconds else {}))

    def user(self, text="I lost my keys.", **fields):
        return self.turn("user", text, **fields)

    def reply(self, text="That is a worry.", seconds=0.5, **fields):
        return self.turn("assistant", text, seconds, **fields)

    def add(self, id, split="train", query=None, responses=None, **fields):
        place = {"id": id, "split": split, "group": id, "slot": len(self.rows), "attempt": 1, "topic": None}
        script = {"query": query or self.user(), "responses": [self.reply()] if responses is None else responses}
        rest = {"recipe": "cued", "language": "en", "script_fingerprint": "", "speech_fingerprint": None}
        self.rows.append(Dialogue(provenance=[], **(place | script | rest | fields)))

    def save(self, **storage):
        splits = {row.split: [other for other in self.rows if other.split == row.split] for row in self.rows}
        shards = [
            one for rows in splits.values() for one in write_shards(rows, self.clips, Storage(**storage), self.folder)
        ]
        manifest = json.loads(_STORED.read_text()) | {"shards": [one.model_dump() for one in shards], "rejects": []}
        manifest["spec"]["qc"]["max_similarity"] = self.max_similarity
        manifest["counts"]["splits"] = {split: len(rows) for split, rows in splits.items()}
        (self.folder / "manifest.json").write_text(json.dumps(manifest))
        return self.folder
