"""`kind: counted`: a listener in its own process, which notes each time that it is loaded or freed."""

import os
from pathlib import Path

from tonewright.backends.local import LocalBackend, LocalSettings
from tonewright.qc.base import EmotionPrediction, Listener


class Counted(LocalBackend, Listener):
    """Its `model` is a folder, which takes the notes."""

    Settings = LocalSettings
    _is_loaded = False

    def listen(self, clip):
        self._become(loaded=True)
        return EmotionPrediction(emotion=None, confidence=None, scores={})

    def close(self):
        self._become(loaded=False)

    def _become(self, loaded):
        if loaded != self._is_loaded:
            with Path(self.settings.model, str(os.getpid())).open("a") as notes:
                notes.write("loaded\n" if loaded else "freed\n")
        self._is_loaded = loaded


def install(folder):
    """As a package would, for whoever has `folder` and the tests on the path."""
    (info := folder / "counted-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: counted\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tonewright.emotion]\ncounted = support.counted:Counted\n")
