"""FLAC files by their hash, so that audio passes between stages as a name."""

import hashlib
from pathlib import Path

from tonewright.files.atomic import write_atomically


class ClipStore:
    def __init__(self, work: Path) -> None:
        self._folder = work / "clips"

    def put(self, flac: bytes) -> str:
        sha256 = hashlib.sha256(flac).hexdigest()
        if self.get(sha256) is None:
            write_atomically(self._path(sha256), flac)
        return sha256

    def get(self, sha256: str) -> bytes | None:
        """None if the clip is missing or damaged."""
        try:
            flac = self._path(sha256).read_bytes()
        except FileNotFoundError:
            return None
        return flac if hashlib.sha256(flac).hexdigest() == sha256 else None

    def _path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / f"{sha256}.flac"
