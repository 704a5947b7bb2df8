"""One recording of a source: where it is, its sound, and the hash that identifies it."""

import hashlib
import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from tonewright.audio.clip import Clip, decode, to_clip
from tonewright.audio.decoder import Segment, segment_blocks
from tonewright.audio.user_files import read_audio, read_segment, seconds_and_rate
from tonewright.schemas.base import digest
from tonewright.store.shards import file_sha256


@dataclass(frozen=True, slots=True)
class AudioCell:
    """A recording in a file of its own or inside a Parquet file, or a segment of one.

    Its methods raise OSError or UnreadableAudio.
    """

    name: str  # as the source calls it
    file: Path
    embedded_at: tuple[str, int, int] | None = None  # a Parquet column, row group and row
    item: int | None = None  # its place in that cell, if the cell is a list
    segment: Segment | None = None
    is_missing: bool = False

    def read(self) -> bytes:
        """The bytes of the whole recording."""
        if self.embedded_at is None:
            return read_audio(self.file)
        column, group, row = self.embedded_at
        cell = _row_group(self.file, self.file.stat().st_mtime_ns, column, group)[row].as_py()
        cell = cell if self.item is None else cell[self.item]
        return bytes(cell["bytes"] if isinstance(cell, dict) else cell)

    def clip(self) -> Clip:
        if self.segment is None:
            return decode(self.read())
        if self.embedded_at is None:
            return read_segment(self.file, self.segment)
        return to_clip(segment_blocks(io.BytesIO(data := self.read()), data, self.segment))

    def seconds(self) -> float:
        if self.segment and self.segment.end is not None:
            return self.segment.end - self.segment.start
        whole = decode(self.read()).duration if self.embedded_at else seconds_and_rate(self.file)[0]
        return max(0, whole - self.segment.start) if self.segment else whole

    def sha256(self) -> str:
        """The hash of its bytes, and for a segment of its times too. Published rows are found by it."""
        if self.segment is None or self.embedded_at:
            whole = hashlib.sha256(self.read()).hexdigest()
        else:
            found = self.file.stat()
            whole = _long_file_sha256(self.file, found.st_mtime_ns, found.st_size)
        return digest(whole, self.segment.start, self.segment.end, self.segment.channel) if self.segment else whole


@lru_cache(maxsize=2**14)
def _long_file_sha256(path: Path, _modified: int, _size: int) -> str:
    return file_sha256(path)


@lru_cache(maxsize=3)  # one for each of a dataset's audio columns
def _row_group(path: Path, _modified: int, column: str, group: int) -> Any:
    with pq.ParquetFile(path) as file:
        return file.read_row_group(group, columns=[column]).column(0)
