"""Run `check` and `calibrate` on clips made on the spot."""

import json
import os
from importlib.util import find_spec

import pytest

from support.standin import hear, tone, wav
from tonewright import api
from tonewright.backends.base import Identity
from tonewright.config import registry
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.schemas.settings import BackendSettings

needs_funasr = pytest.mark.skipif(not find_spec("funasr") and not os.environ.get("CI"), reason="needs FunASR")
FOUR = ["neutral", "happy", "sad", "angry"]


class ScriptedSettings(BackendSettings):
    always: str | None = None


class ScriptedListener(Listener):
    """Hears `always`, or else what the clip carries: an emotion and a confidence, as in "sad 0.8"."""

    Settings = ScriptedSettings
    identity = Identity("scripted")

    def parameters(self):
        return {"always": self.settings.always}

    def listen(self, clip):
        if self.settings.always == "crash":
            raise RuntimeError("out of memory")
        name, confidence = (self.settings.always, 1) if self.settings.always else hear(clip.encode()).split()
        return EmotionPrediction(
            emotion=name if name in FOUR else None, confidence=confidence, scores=dict.fromkeys(FOUR, 0.25)
        )


def scripted(monkeypatch, always=None):
    """The settings of a ScriptedListener, for a spec that is used in this process."""
    monkeypatch.setitem(registry._BUILT_IN["emotion"], "scripted", "support.checking:ScriptedListener")
    return {"kind": "scripted", "always": always}


def manifest(folder, rows):
    """A row's clip carries its `says`, or else its `text`, unless it brings `samples`."""
    lines = []
    for number, row in enumerate(rows):
        said = row.get("says", row.get("text", ""))
        seconds = 0.25 * max(len(said.split()), len(said.encode()) / 5, 2)
        (folder / f"{number}.wav").write_bytes(wav(row["samples"] if "samples" in row else tone(said, seconds)))
        lines.append(json.dumps({"audio": f"{number}.wav"} | {k: v for k, v in row.items() if k != "samples"}))
    (folder / "clips.jsonl").write_text("\n".join(lines))
    return folder / "clips.jsonl"


def check(project, *rows):
    return api.check(manifest(project.folder, rows), project.save())
