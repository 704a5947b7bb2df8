"""The audio that has been made for a dataset, by its hash."""

import hashlib
from contextlib import suppress
from pathlib import Path

from tonewright.files.atomic import remove_partial_files, write_atomically
from tonewright.store.dataset import stored_shards
from tonewright.store.shard_clips import ShardClips, clip_hashes


class ClipStore:
    """FLAC files under `.work/clips`, named by their SHA-256, so that stages pass a hash instead of audio.

    With `dataset`, a clip that has no file is looked for in the shards of all that dataset's versions.
    """

    def __init__(self, work: Path, dataset: Path | None = None) -> None:
        self._work, self._folder = work, work / "clips"
        self._published = ShardClips(stored_shards(dataset), work) if dataset else None

    def put(self, flac: bytes) -> str:
        """Store a clip and return its hash."""
        sha256 = hashlib.sha256(flac).hexdigest()
        if self._from_file(sha256) is None:
            write_atomically(self._path(sha256), flac)
        return sha256

    def get(self, sha256: str) -> bytes | None:
        """The clip with this hash, or None if it is missing or damaged."""
        flac = self._from_file(sha256)
        return self._published.get(sha256) if flac is None and self._published else flac

    def has(self, sha256: str) -> bool:
        return self.get(sha256) is not None

    def remove_held_by(self, shards: list[Path]) -> None:
        """Delete the file of each clip that one of these shards holds. They must be intact, and published."""
        names = {path.stem for path in self._folder.glob("*/*.flac")}
        for path in shards if names else ():
            for hashes in clip_hashes(path, self._work):
                for sha256 in names.intersection(hashes):
                    self._path(sha256).unlink(missing_ok=True)
        for folder in self._folder.glob("??"):
            remove_partial_files(folder)
            with suppress(OSError):  # it is not empty
                folder.rmdir()

    def _from_file(self, sha256: str) -> bytes | None:
        try:
            flac = self._path(sha256).read_bytes()
        except FileNotFoundError:
            return None
        return flac if hashlib.sha256(flac).hexdigest() == sha256 else None

    def _path(self, sha256: str) -> Path:
        return self._folder / sha256[:2] / f"{sha256}.flac"
