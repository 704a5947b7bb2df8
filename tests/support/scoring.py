"""Small datasets written row by row, replies to them, and a listener that hears what a stand-in clip says."""

import json
from itertools import groupby

from support.standin import hear, tone, wav
from tonewright.backends.base import Identity
from tonewright.config import registry
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.schemas.dialogue import Dialogue, Step, Turn
from tonewright.schemas.manifest import Counts, Manifest
from tonewright.schemas.settings import BackendSettings
from tonewright.schemas.spec import Storage
from tonewright.store.clips import ClipStore
from tonewright.store.shards import write_shards


def row(id, split="test", group=None, llm="deepseek", tts="cosy", query=None, **fields):
    steps = [
        Step(stage=stage, target=target, generator=name, family=name, outcome="passed", code_version="0", params="{}")
        for stage, target, name in (("llm", "script", llm), ("tts", "query", tts))
    ]
    placed = {"recipe": "crafted", "language": "en", "topic": None, "slot": 0, "attempt": 1}
    return Dialogue(
        id=id,
        split=split,
        group=group or id,
        query=Turn(role="user", **{"text": f"Query {id}."} | (query or {})),
        provenance=steps,
        script_fingerprint="",
        speech_fingerprint=None,
        **placed | fields,
    )


def response(**fields):
    return Turn(**{"role": "assistant", "text": "The reference reply."} | fields)


def graded(id, **fields):
    return row(id, responses=[response(grade=grade) for grade in (1, 2, 3, 4)], **fields)


def dataset(folder, rows, **held_out):
    shards, splits = [], {}
    for split, members in groupby(rows, lambda row: row.split):
        shards += write_shards(members, ClipStore(folder), Storage(), folder)
        splits[split] = {"held_out": held_out.get(split, [])}
    counts = Counts(splits={shard.split: shard.rows for shard in shards}, rejected={}, hours=0)
    empty = {"partition": {}, "rejects": [], "prompts": {}, "credits": []}
    manifest = Manifest(
        version=1,
        created="",
        code_version="0",
        spec={"splits": splits, "qc": {"max_similarity": None}},
        shards=shards,
        counts=counts,
        **empty,
    )
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    return folder


def lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def spoken(folder, words):
    """The name of a new clip of `words`, whose last is the emotion that `WordListener` hears."""
    name = f"{len(list(folder.glob('*.wav')))}.wav"
    (folder / name).write_bytes(wav(tone(words)))
    return name


def values(scores):
    return {name: figure["value"] for name, figure in scores.items()}


class WordListener(Listener):
    Settings = BackendSettings
    identity = Identity("word-listener")

    def listen(self, clip):
        emotion = hear(clip.encode("WAV")).split()[-1]
        scores = {name: float(name == emotion) for name in ("neutral", "happy", "sad", "angry")}
        return EmotionPrediction(emotion=emotion if emotion in scores else None, confidence=1.0, scores=scores)


def listening_spec(folder, monkeypatch, **qc):
    monkeypatch.setitem(registry._BUILT_IN["emotion"], "words", f"{__name__}:WordListener")
    return lines(folder / "spec.yaml", [{"qc": {"emotion": "words", **qc}}])
