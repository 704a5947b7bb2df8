"""What a build has worked out from each shard, so that the next build need not read its rows again."""

import gzip
import hashlib
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from tonewright.files.atomic import write_atomically
from tonewright.schemas.base import digest
from tonewright.schemas.manifest import Shard

M = TypeVar("M", bound=BaseModel)


class ShardCache:
    """One value of each class for each shard, under `.work/summaries`.

    A value holds only for the same shard bytes, the same `key` and the same Tonewright. One that is missing, damaged
    or out of date only costs the time to work it out again.
    """

    def __init__(self, work: Path, read_only: bool = False) -> None:
        self._folder, self._read_only = work / "summaries", read_only

    def get(self, shard: Shard, kind: type[M], key: str = "") -> M | None:
        with suppress(OSError, EOFError, ValueError, zlib.error):
            stamp, _, value = gzip.decompress(self._path(shard, kind).read_bytes()).partition(b"\n")
            if stamp == _stamp(shard, key):
                return kind.model_validate_json(value)
        return None

    def put(self, shard: Shard, value: M, key: str = "") -> M:
        if not self._read_only:
            stored = _stamp(shard, key) + b"\n" + value.model_dump_json().encode()
            write_atomically(self._path(shard, type(value)), gzip.compress(stored, 6, mtime=0))
        return value

    def keep_only(self, shards: Iterable[Shard]) -> None:
        names = {Path(shard.path).stem for shard in shards}
        for path in self._folder.glob("*"):
            if path.name.partition(".")[0] not in names:
                path.unlink()

    def _path(self, shard: Shard, kind: type[BaseModel]) -> Path:
        return self._folder / f"{Path(shard.path).stem}.{kind.__name__}.gz"


def _stamp(shard: Shard, key: str) -> bytes:
    return digest(_code_hash(), shard.sha256, key).encode()


@cache
def _code_hash() -> str:
    """Of the package's code and wording, since a checkout changes without a new version number."""
    package = Path(__file__).parents[1]
    paths = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".yaml", ".json", ".txt"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
