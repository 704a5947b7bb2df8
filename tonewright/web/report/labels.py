"""Replace a dataset's views with their labels alone, read once, so that the report's counts of every row are quick."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tonewright.audit.database import Database, Files
from tonewright.audit.scores import SCORES
from tonewright.errors import CheckFailed
from tonewright.schemas.arrow import arrow_schema
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.labels import LABEL_AXES

_OF_A_TURN = (*LABEL_AXES, "channel", "semantic_emotion", *SCORES)
_FIELDS = {
    **dict.fromkeys(("id", "split", "group", "slot", "recipe", "task", "language", "topic", "reason"), ()),
    **dict.fromkeys(("history", "query", "responses"), _OF_A_TURN),
    "provenance": ("stage", "generator", "outcome"),
}


def label_views(database: Database, files: Files) -> None:
    """Keep every row, but none of its words, clip hashes or step parameters."""
    for view, kind, paths in (("dialogues", Dialogue, files.data), ("rejects", Reject, files.rejects)):
        schema = pa.schema(
            (field.name, _narrowed(field.type, _FIELDS[field.name]))
            for field in arrow_schema(kind)
            if field.name in _FIELDS
        )
        parts = [schema.empty_table(), *(table for path in paths for table in _read(path))]
        database.register(f"_{view}_labels", pa.concat_tables(parts, promote_options="permissive"))
        database.execute(f"CREATE OR REPLACE VIEW {view} AS FROM _{view}_labels")


def _narrowed(kind: pa.DataType, names: tuple[str, ...]) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(_narrowed(kind.value_type, names))
    return pa.struct([field for field in kind if field.name in names]) if names else kind


def _read(path: Path) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(path) as file:
            leaves = [file.schema.column(number).path.split(".") for number in range(len(file.schema))]
            wanted = [one for one in leaves if one[0] in _FIELDS and one[-1] in (_FIELDS[one[0]] or one)]
            yield file.read([".".join(one) for one in wanted], use_threads=False)
    except (OSError, pa.ArrowException):
        raise CheckFailed(f"{path} is damaged. Restore it, or run the build again.") from None
