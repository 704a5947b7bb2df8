"""From a spec to a published dataset."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tonewright.api.specs import SpecSource
from tonewright.errors import BadInput

__all__ = ["build", "init", "plan", "resplit", "schedule"]


def init(directory: str | Path = ".", preset: str = "embedded") -> dict[str, str]:
    """Write a commented spec into `directory`. An existing one is never overwritten."""
    from tonewright.config.presets import preset_text

    text = preset_text(preset)
    path = Path(directory) / "spec.yaml"
    if path.exists():
        raise BadInput(f"{path} already exists. Move it, or give another folder.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error
    return {"spec": str(path)}


def plan(spec: SpecSource, out: str | Path | None = None, *, remake: str | Sequence[str] = ()) -> dict[str, Any]:
    """Quotas, generators, calls and cost. With `out`, also what a build there would keep and make. Calls no model."""
    from tonewright.config.loader import load_spec
    from tonewright.pipeline.planning.estimate import describe_plan
    from tonewright.pipeline.planning.plan import make_plan

    if out is None:
        if remake:
            raise BadInput("--remake needs --out, the dataset whose split would be made again.")
        return describe_plan(make_plan(load_spec(spec)))

    from tonewright.pipeline.dry_run import describe_build
    from tonewright.pipeline.reuse.request import SpecBuild
    from tonewright.store.dataset import check_destination

    check_destination(Path(out))
    return describe_build(SpecBuild(load_spec(spec), Path(out), _names(remake)))


def build(
    spec: SpecSource,
    out: str | Path,
    *,
    until: str | None = None,
    remake: str | Sequence[str] = (),
    progress: bool = False,
) -> dict[str, Any]:
    """Make whatever the dataset in `out` lacks, and publish it.

    Published rows stay, except in the splits that `remake` names. `until="write"` stops at the scripts.
    """
    from tonewright.config.loader import load_spec
    from tonewright.pipeline.planned import PlannedRequest
    from tonewright.pipeline.reuse.request import SpecBuild
    from tonewright.store.dataset import check_destination

    if until not in (None, "write"):
        raise BadInput(f"Unknown stage '{until}'; a build can stop only after 'write'.")
    # Everything that can be refused is refused here, before the build starts.
    file = load_spec(spec)
    check_destination(Path(out))
    request = PlannedRequest(SpecBuild(file, Path(out), _names(remake)))
    plan = request.plan()
    writers = (*plan.backends.llms.values(), plan.backends.judge)
    plan.check_ready(backend for backend in plan.in_use if not until or backend in writers)

    from tonewright.flows.launch import launch

    return launch("build", request, {"spec": str(file.path), "until": until, "remake": _names(remake)}, progress)


def resplit(
    dataset: str | Path,
    split: str,
    out: str | Path,
    *,
    llm: str | None = None,
    tts: str | None = None,
    spec: SpecSource | None = None,
    drop_label: str | Sequence[str] = (),
    progress: bool = False,
) -> dict[str, Any]:
    """Make one split again with another LLM, TTS or both, into the new dataset `out`."""
    from tonewright.pipeline.planning.resplit import plan_resplit
    from tonewright.pipeline.resplit import ResplitBuild

    dropped = [drop_label] if isinstance(drop_label, str) else list(drop_label)
    # Prefect stores a flow's options, and a mapping may hold a key.
    spec_path = None if spec is None else "<spec>" if isinstance(spec, Mapping) else str(spec)
    request = ResplitBuild(plan_resplit(Path(dataset), Path(out), split, llm, tts, spec, dropped), Path(out))
    plan = request.plan()
    made, backends = plan.splits[split], plan.backends
    writers = [*made.llms, *filter(None, [backends.judge])] if llm else []
    plan.check_ready([*writers, *made.engines, *backends.checks.backends])

    from tonewright.flows.launch import launch

    options = {"dataset": str(dataset), "split": split, "llm": llm, "tts": tts, "spec": spec_path, "drop": dropped}
    return launch("resplit", request, options, progress)


def schedule(
    spec: str | Path,
    out: str | Path,
    *,
    cron: str | None = None,
    every: float | None = None,
    grow: Mapping[str, int] | None = None,
) -> dict[str, str]:
    """Serve a Prefect deployment that builds by `cron` (UTC) or `every` so many seconds, until interrupted."""
    from tonewright.config.loader import load_spec
    from tonewright.pipeline.reuse.request import SpecBuild
    from tonewright.store.dataset import check_destination

    if not isinstance(spec, str | Path):
        raise BadInput("A schedule reads its spec again for each run, so it needs a file. Save the mapping as YAML.")
    if (cron is None) == (every is None):
        raise BadInput("Give either --cron or --every.")
    if every is not None and not 1 <= every <= 365 * 86400:
        raise BadInput("--every must be between 1 second and a year.")
    file, folder = load_spec(spec), Path(out).resolve()
    check_destination(folder)
    plan = SpecBuild(file, folder, growth=dict(grow or {})).plan()
    plan.check_ready(plan.in_use)

    from tonewright.flows.schedule import serve

    return serve(file.path.absolute(), folder, cron, every, dict(grow or {}))


def _names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
