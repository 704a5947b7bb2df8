"""A `voices` key that is either a server's own voices or the path of a voice bank."""

from pathlib import Path
from typing import Any

from pydantic import ValidationInfo

from tonewright.schemas.base import beside_spec


def bank_path(value: Any, info: ValidationInfo) -> Path | None:
    """The bank that a value names: a table, a folder that exists, or anything else that is written as a path."""
    if not isinstance(value, str | Path) or not str(value).strip():
        return None
    text, path = str(value), beside_spec(Path(value), info)
    is_table = text.lower().endswith((".csv", ".tsv", ".jsonl"))
    return path if is_table or text.startswith((".", "/", "~")) or text.endswith("/") or path.is_dir() else None
