"""The audio that a build has made so far."""

import hashlib
from pathlib import Path

from tonewright.files.atomic import write_atomically


class ClipStore:
    """FLAC files under `.work/clips`, named by their SHA-256, so that stages pass a hash instead of audio."""

    def __init__(self, work: Path) -> None:
        self._folder = work / "clips"

    def put(self, flac: bytes) -> str:
        """Store a clip and return its hash."""
        sha256 = hashlib.sha256(flac).hexdigest()
        if self.get(sha256) is None:
            write_atomically(self._path(sha256), flac)
        return sha256

    def get(self, sha256: str) -> bytes | None:
        """The clip with this hash, or None if it is missing or damaged."""
        try:
            flac = self._path(sha256).read_bytes()
        except FileNotFoundError:
            return None
        return flac if hashlib.sha256(flac).hexdigest() == sha256 else None

    def has(self, sha256: str) -> bool:
        return self.get(sha256) is not None

    def _path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / f"{sha256}.flac"
