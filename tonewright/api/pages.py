"""The report and the rating page."""

from pathlib import Path
from typing import Any

__all__ = ["report"]


def report(dataset: str | Path) -> dict[str, Any]:
    """Write the dataset's report.html again, from its published files."""
    from tonewright.web.report import write_report

    path = write_report(Path(dataset))
    return {"report": str(path), "bytes": path.stat().st_size}
