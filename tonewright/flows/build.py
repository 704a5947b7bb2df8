"""The build and resplit flows. Prefect stores their parameters, so those are only paths and names."""

from pathlib import Path
from typing import Any

from tonewright.flows.outlast import outlasting_flow
from tonewright.flows.run import run_build
from tonewright.pipeline.build import Build, blueprint_for
from tonewright.pipeline.resplit import ResplitBuild
from tonewright.pipeline.resplit_plan import plan_resplit
from tonewright.pipeline.spec_file import load_spec


@outlasting_flow("tonewright-build")
def build_flow(spec: str, out: str, until: str | None = None, progress: bool = False) -> dict[str, Any]:
    folder = Path(out)
    return run_build(folder, lambda held: Build(blueprint_for(load_spec(spec), folder), folder, held), until, progress)


@outlasting_flow("tonewright-resplit")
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
    plan = plan_resplit(Path(dataset), Path(out), split, llm, tts, spec, drop_labels)
    return run_build(Path(out), lambda held: ResplitBuild(plan, Path(out), held), None, progress)
