"""Find a clip by its hash in any shard of a dataset. A shard's own `sha256` fields are the index."""

import gzip
import hashlib
import io
import threading
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from tonewright.files.atomic import write_atomically

FOOTERS = "footers"  # in `.work`
_HASHES = ("history.list.element.sha256", "query.sha256", "responses.list.element.sha256")
_AUDIO = ("history_audio.list.element.bytes", "query_audio.bytes", "response_audio.list.element.bytes")
_CACHED_BYTES = 160_000_000  # five row groups of the default size, which is more than the batches in flight span
_DAMAGE = (OSError, ValueError, EOFError, zlib.error, pa.ArrowException)
_RowGroup = tuple[Path, int]


class ShardClips:
    """Reads clips out of shards, a row group at a time. A damaged shard gives those that can still be read."""

    def __init__(self, shards: Iterable[Path], work: Path) -> None:
        """`shards` is not read until the first `get`. An earlier one is preferred."""
        self._shards, self._work, self._lock = shards, work, threading.Lock()
        self._cached = OrderedDict[_RowGroup, dict[str, bytes]]()

    def get(self, sha256: str) -> bytes | None:
        with self._lock:
            prefixes, numbers, groups = self._index
            prefix = np.uint64(int(sha256[:16], 16))
            for number in numbers[prefixes.searchsorted(prefix) : prefixes.searchsorted(prefix, "right")]:
                if flac := self._clips(groups[number]).get(sha256):
                    return flac
        return None

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], NDArray[np.intp], list[_RowGroup]]:
        """The start of every clip's hash in order, the number of its row group, and the row groups."""
        groups, found = [], [np.empty(0, np.uint64)]
        for path in self._shards:
            for group, hashes in enumerate(clip_hashes(path, self._work)):
                groups.append((path, group))
                found.append(np.array([int(one[:16], 16) for one in hashes], np.uint64))
        prefixes, numbers = np.concatenate(found), np.repeat(np.arange(len(groups)), [len(one) for one in found[1:]])
        order = prefixes.argsort(kind="stable")
        return prefixes[order], numbers[order], groups

    def _clips(self, group: _RowGroup) -> dict[str, bytes]:
        if group not in self._cached:
            while sum(len(flac) for clips in self._cached.values() for flac in clips.values()) > _CACHED_BYTES:
                self._cached.popitem(last=False)
            self._cached[group] = {hashlib.sha256(flac).hexdigest(): flac for flac in self._read(*group)}
        self._cached.move_to_end(group)
        return self._cached[group]

    def _read(self, path: Path, group: int) -> Iterator[bytes]:
        for column in _AUDIO:
            with suppress(*_DAMAGE), _opened(path, self._work) as file:
                for batch in file.iter_batches(16, [group], [column], use_threads=False):
                    yield from _leaves(batch.column(0)).to_pylist()


def clip_hashes(path: Path, work: Path) -> Iterator[list[str]]:
    """The hashes that each of a shard's row groups names, as far as they can be read."""
    with suppress(*_DAMAGE), _opened(path, work) as file:
        for group in range(file.num_row_groups):
            hashes = []
            with suppress(*_DAMAGE):
                for column in file.read_row_group(group, _HASHES, use_threads=False).columns:
                    values = _leaves(column.combine_chunks())
                    hashes += values.filter(pc.match_substring_regex(values, "^[0-9a-f]{64}$")).to_pylist()
            yield hashes


def keep_footer(path: Path, work: Path) -> None:
    """Copy an intact shard's Parquet footer to `.work`. Without one, none of a truncated shard could be read."""
    if not (copy := footer_path(path, work)).exists():
        pq.read_metadata(path).write_metadata_file(footer := io.BytesIO())
        write_atomically(copy, gzip.compress(footer.getvalue(), mtime=0))


def footer_path(path: Path, work: Path) -> Path:
    return work / FOOTERS / f"{path.stem}.gz"


@contextmanager
def _opened(path: Path, work: Path) -> Iterator[pq.ParquetFile]:
    footer = None
    with suppress(*_DAMAGE):
        footer = pq.read_metadata(io.BytesIO(gzip.decompress(footer_path(path, work).read_bytes())))
    with pq.ParquetFile(path, metadata=footer, buffer_size=1_000_000, pre_buffer=False) as file:
        yield file


def _leaves(values: Any) -> Any:
    """The values of a column that was read down to one field, without its lists, structs and nulls."""
    while pa.types.is_nested(values.type):
        values = values.flatten()[0] if pa.types.is_struct(values.type) else values.flatten()
    return values.drop_null()
