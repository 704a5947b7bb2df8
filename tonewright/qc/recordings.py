"""Find one recording under two names by its sound. Synthetic clips are left to their hashes."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.audio.fingerprint import SAME_RECORDING, fingerprint
from tonewright.qc.vectors import Vector, VectorCache, VectorIndex
from tonewright.schemas.speakers import speaker_keys

_NAME = "fingerprint-1 {}"  # the number changes with the method


class Recording(NamedTuple):
    """A user turn that was imported as audio."""

    split: str
    row: str  # its id, or its place in a source
    speaker: str | None
    sha256: str

    def conflicts_with(self, other: "Recording") -> bool:
        """Whether the two may not be one recording. A source may repeat a speaker's recording within its split."""
        if self.split == other.split and self.speaker and other.speaker:
            return speaker_keys(self.speaker).isdisjoint(speaker_keys(other.speaker))
        return self.split != other.split


def fingerprint_clip(flac: bytes, cache: VectorCache) -> Vector:
    return cache.get_or_compute(_NAME.format(hashlib.sha256(flac).hexdigest()), lambda: fingerprint(decode(flac)))


def fingerprint_shards(recordings: Iterable[Recording], shards: Iterable[Path], cache: VectorCache) -> None:
    """Put the recordings' fingerprints into the cache. Audio is read only from shards that hold a missing one."""
    missing = {one.sha256 for one in recordings if cache.get(_NAME.format(one.sha256)) is None}
    for path in shards:
        # Damage is for `verify` to report.
        with suppress(OSError, pa.ArrowInvalid):
            for flac in _clips(path, missing) if missing else ():
                with suppress(UnreadableAudio):
                    fingerprint_clip(flac, cache)


def _clips(path: Path, missing: set[str]) -> Iterator[bytes]:
    """Yield the shard's clips whose hashes are in `missing`, and take them out of it."""
    with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        rows = (row for batch in file.iter_batches(256, columns=["history", "query"]) for row in batch.to_pylist())
        if not any(turn["sha256"] in missing for row in rows for turn in [*row["history"], row["query"]]):
            return
        for batch in file.iter_batches(16, columns=["history_audio", "query_audio"]):
            for row in batch.to_pylist():
                for cell in filter(None, [*row["history_audio"], row["query_audio"]]):
                    if (sha256 := hashlib.sha256(cell["bytes"] or b"").hexdigest()) in missing:
                        missing.remove(sha256)
                        yield cell["bytes"]


class RecordingIndex:
    """An index of recordings whose fingerprints are in the cache. One that has no fingerprint matches nothing."""

    def __init__(self, cache: VectorCache, exact: bool = True) -> None:
        self._cache, self._index, self._recordings = cache, VectorIndex(exact), list[Recording]()

    def add(self, recording: Recording) -> None:
        if (vector := self._vector(recording)) is not None:
            self._index.add(vector)
            self._recordings.append(recording)

    def matches(self, recording: Recording) -> list[Recording]:
        vector = self._vector(recording)
        return [] if vector is None else [self._recordings[at] for at in self._index.above(vector, SAME_RECORDING)]

    def _vector(self, recording: Recording) -> Vector | None:
        vector = self._cache.get(_NAME.format(recording.sha256))
        return vector if vector is not None and vector.any() else None
