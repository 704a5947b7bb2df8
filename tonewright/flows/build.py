"""The build and resplit flows. Prefect stores their parameters, so those are only paths and names."""

from pathlib import Path
from typing import Any

from tonewright.config.loader import load_spec
from tonewright.flows.run import run_build
from tonewright.flows.server_loss import flow_surviving_server_loss
from tonewright.pipeline.planning.resplit import plan_resplit
from tonewright.pipeline.resplit import ResplitBuild
from tonewright.pipeline.reuse import SpecBuild


@flow_surviving_server_loss("tonewright-build")
def build_flow(spec: str, out: str, until: str | None = None, progress: bool = False) -> dict[str, Any]:
    return run_build(SpecBuild(load_spec(spec), Path(out)), until, progress)


@flow_surviving_server_loss("tonewright-resplit")
def resplit_flow(
    dataset: str,
    out: str,
    split: str,
    llm: str | None,
    tts: str | None,
    spec: str | None,
    drop_labels: list[str],
    progress: bool = False,
) -> dict[str, Any]:
    request = plan_resplit(Path(dataset), Path(out), split, llm, tts, spec, drop_labels)
    return run_build(ResplitBuild(request, Path(out)), None, progress)
