"""Run the quality checks on any audio, and test a spec's back ends."""

from pathlib import Path
from typing import Any

from tonewright.api.specs import SpecSource


def check(manifest: str | Path, spec: SpecSource | None = None) -> list[dict[str, Any]]:
    """Run the quality checks on the clips of a CSV or JSON Lines file. A failed clip is a result, not an error."""
    from tonewright.config.loader import DEMO, load_spec
    from tonewright.diagnostics.check import check_manifest

    return check_manifest(Path(manifest), load_spec(spec or DEMO, needs_splits=False).spec)


def calibrate(manifest: str | Path, spec: SpecSource | None = None) -> dict[str, Any]:
    """Measure the spec's speech recogniser and emotion classifiers on labelled clips, and suggest limits."""
    from tonewright.config.loader import DEMO, load_spec
    from tonewright.diagnostics.calibrate import calibrate_manifest

    return calibrate_manifest(Path(manifest), load_spec(spec or DEMO, needs_splits=False).spec)


def doctor(spec: SpecSource) -> dict[str, Any]:
    """Send one tiny request through every back end of a spec. A failed one is a result, not an error."""
    from tonewright.config.loader import load_spec
    from tonewright.diagnostics.doctor import run_doctor
    from tonewright.pipeline.planning.plan import make_plan

    return run_doctor(make_plan(load_spec(spec)))
