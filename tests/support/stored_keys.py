"""The small builds whose journal is kept in `stored/journal-keys`, and what is compared after each."""

import json
import random
from pathlib import Path

import numpy as np

from support.standin import wav

STORED = Path(__file__).parents[1] / "stored/journal-keys"


def prepare(project, spec):
    """Give the project a stored spec, pointed at its own server, and the files that the specs name."""
    project.spec = json.loads(json.dumps(spec).replace("SERVER", project.endpoint["base_url"]))
    for name in ("sounds/cough/0.wav", "sounds/rain/0.wav", "recording.wav"):
        # White noise, because FLAC stores it without the prediction whose rounding varies with the CPU.
        noise = np.frombuffer(random.Random(name).randbytes(8000), "<i2") // 4
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_bytes(wav(noise))
    rows = [
        {"text": "My train was cancelled again this morning.", "emotion": "angry", "reply": "That is a rotten start."},
        {"text": "I finally passed my driving test.", "emotion": "happy", "audio": "recording.wav", "speaker": "p1"},
    ]
    (project.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))


def hashes(project):
    """Each row's id and fingerprints, and the journal keys of the calls behind it."""
    return [
        {name: row[name] for name in ("id", "script_fingerprint", "speech_fingerprint")}
        | {"keys": sorted({f"{stage} {key}" for stage, key in _calls(row) if key})}
        for row in project.rows()
    ]


def _calls(row):
    return [(step["stage"], json.loads(step["params"]).get("key")) for step in row["provenance"]]
