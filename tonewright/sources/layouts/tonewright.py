"""A Tonewright dataset. Its rows are copied as they are, with their clips and provenance."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from tonewright.errors import BadInput
from tonewright.prompts.template import Prompt
from tonewright.schemas.manifest import Shard
from tonewright.schemas.source import Source
from tonewright.sources.audio_cell import AudioCell
from tonewright.sources.cells import Cells
from tonewright.sources.layouts.base import check_split
from tonewright.store.dataset import MANIFEST, require_manifest
from tonewright.store.shards import is_intact, read_rows

_COLUMNS = {"history": "history_audio", "query": "query_audio", "response": "response_audio"}


def is_dataset(source: Source) -> bool:
    """A NeMo manifest may have the same name, but not the shards beside it."""
    return (source.path / MANIFEST).is_file() and any(source.path.glob("data/*-*-*.parquet"))


def read(source: Source) -> list[Cells]:
    if given := [key for key in ("columns", "values", "speaker_prefix") if getattr(source, key)]:
        raise BadInput(
            f"{source.path} is a Tonewright dataset, whose rows are copied as they are. Remove `{given[0]}`."
        )
    shards = [shard for shard in require_manifest(source.path).files if not shard.holds_rejects]
    check_split(source, [shard.split for shard in shards])
    return [cells for shard in shards if source.split in (None, shard.split) for cells in _shard(source, shard)]


def prompts(source: Source) -> dict[str, str]:
    """The dataset's templates, by id."""
    names = require_manifest(source.path).prompts
    return {name: Prompt(source.path / "prompts" / Path(f"{name}.jinja").name).text for name in names}


def _shard(source: Source, shard: Shard) -> Iterator[Cells]:
    if not is_intact(source.path, shard):
        raise BadInput(f"{source.path / shard.path} is missing or damaged. Restore it, or build that dataset again.")
    footer = pq.read_metadata(path := source.path / shard.path)
    places = ((group, at) for group in range(footer.num_row_groups) for at in range(footer.row_group(group).num_rows))
    for row, place in zip(read_rows(source.path, shard), places, strict=True):
        audio = {}
        for target, turn in row.turns():
            if turn.sha256:
                kind, _, number = target.partition("-")
                item = int(number) - 1 if number else None
                audio[target] = AudioCell(f"{row.id}-{target}.flac", path, (_COLUMNS[kind], *place), item)
        text = {"language": row.language, "group": row.group} | ({"topic": row.topic} if row.topic else {})
        yield Cells(f"row {row.id}", text, audio, stored=row.model_dump_json())
