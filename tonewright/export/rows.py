"""Choose the rows to export, and stream them with their clips."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tonewright.audit.query import ids_where
from tonewright.errors import BadInput, CheckFailed
from tonewright.export.output import Item
from tonewright.schemas.base import suggest
from tonewright.schemas.manifest import Manifest, Shard
from tonewright.store.dataset import MANIFEST
from tonewright.store.shards import is_intact, read_clips, read_rows


@dataclass(frozen=True)
class Selection:
    """The rows of some shards, or only those among them that `ids` lists."""

    dataset: Path
    splits: list[str]
    shards: list[Shard]
    ids: Collection[str] | None

    @property
    def size(self) -> int:
        return sum(shard.rows for shard in self.shards) if self.ids is None else len(self.ids)

    def items(self) -> Iterator[Item]:
        dataset, seen = self.dataset, Counter[str]()
        for shard in self.shards:
            try:
                for row, audio in zip(read_rows(dataset, shard), read_clips(dataset, shard), strict=True):
                    if row.split != shard.split:
                        raise _damaged(dataset, shard, f"holds {row.split} rows, but is listed under {shard.split}")
                    if self.ids is None or row.id in self.ids:
                        clips = {target: flac for (target, _), flac in zip(row.turns(), audio, strict=True) if flac}
                        yield Item(row, shard.split, seen[shard.split], clips)
                        seen[shard.split] += 1
            except (pa.ArrowException, OSError, ValueError) as error:
                raise _damaged(dataset, shard, f"cannot be read ({' '.join(str(error).split())[:160]})") from error


def select_rows(dataset: Path, manifest: Manifest, splits: Sequence[str], where: str | None) -> Selection:
    """The rows of `splits`, or of every split, that meet the SQL condition `where`."""
    known = manifest.counts.splits
    for split in splits:
        if split not in known:
            raise BadInput(f"{dataset} has no split '{split}'; {suggest(split, known)}")
    shards = [shard for shard in manifest.shards if not splits or shard.split in splits]
    ids = None if where is None else ids_where(dataset, where, splits)
    chosen = Selection(dataset, [split for split in known if not splits or split in splits], shards, ids)
    if not chosen.size:
        raise BadInput(f"No dialogue of {dataset} is chosen, so nothing was exported. Check --split and --where.")
    return chosen


def check_shard(dataset: Path, shard: Shard) -> None:
    """Raise an error unless the shard is as it was published."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", shard.split):
        raise BadInput(f"{dataset / MANIFEST} is damaged: '{shard.split}' is not a split's name. Restore it.")
    # The name carries the hash too, so a manifest that was edited to match is not enough.
    if not (is_intact(dataset, shard) and shard.path.endswith(f"{shard.sha256[:16]}.parquet")):
        raise _damaged(dataset, shard, "is missing or damaged")


def _damaged(dataset: Path, shard: Shard, fault: str) -> CheckFailed:
    return CheckFailed(f"{dataset / shard.path} {fault}, so nothing was written. Restore it, or build again.")
