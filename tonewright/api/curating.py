"""Take rows out of a published dataset."""

from pathlib import Path
from typing import Any

from tonewright.errors import BadInput

__all__ = ["drop"]


def drop(
    dataset: str | Path, *, ids: str | Path | None = None, where: str | None = None, reason: str
) -> dict[str, Any]:
    """Publish a version without the rows that the file `ids` lists, or that the SQL condition `where` selects.

    They become rejects with the `reason`, and the next build fills their places.
    """
    from tonewright.pipeline.drop import drop_rows

    if (ids is None) == (where is None):
        raise BadInput("Give either --ids or --where.")
    return drop_rows(Path(dataset), None if ids is None else Path(ids), where, reason)
