"""Export a dataset in a trainer's format."""

from pathlib import Path
from typing import Any


def export(dataset: str | Path, format: str, out: str | Path) -> dict[str, Any]:
    """Write a dataset into a new or empty folder. What the format cannot take is counted, with the reason."""
    from tonewright.export.run import export_dataset

    return export_dataset(Path(dataset), format, Path(out))
