"""The checks on their own: on anyone's audio, and on a spec's back ends."""

from pathlib import Path
from typing import Any

__all__ = ["check"]


def check(manifest: str | Path, spec: str | Path | None = None) -> list[dict[str, Any]]:
    """Run the QC gate on the clips of a CSV or JSON Lines file. A failed clip is a result, not an error."""
    from tonewright.pipeline.check import check_manifest
    from tonewright.pipeline.spec_file import load_spec

    return check_manifest(Path(manifest), load_spec(spec or "demo", needs_splits=False).spec)
