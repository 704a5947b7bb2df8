"""The public Python functions. Each returns what its command prints with `--json`.

Each imports what it needs when it runs, so importing this module is instant.
"""

from pathlib import Path
from typing import Any

from tonewright.errors import BadInput, CheckFailed, StoppedShort, TonewrightError

__all__ = [
    "BadInput",
    "CheckFailed",
    "StoppedShort",
    "TonewrightError",
    "build",
    "check",
    "init",
    "plan",
    "prompts",
    "sql",
]


def init(directory: str | Path = ".", preset: str = "embedded") -> dict[str, str]:
    """Write a commented spec into `directory`. An existing one is never overwritten."""
    from tonewright.pipeline.spec_file import PRESETS

    if preset not in ("embedded", "production"):
        raise BadInput(f"Unknown preset '{preset}'; choose embedded or production.")
    path = Path(directory) / "spec.yaml"
    if path.exists():
        raise BadInput(f"{path} already exists. Move it, or give another folder.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((PRESETS / f"{preset}.yaml").read_bytes())
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error
    return {"spec": str(path)}


def plan(spec: str | Path) -> dict[str, Any]:
    """Quotas, generators, calls and cost. Loads no model and sends no request."""
    from tonewright.pipeline.blueprint import Blueprint
    from tonewright.pipeline.estimate import describe_plan
    from tonewright.pipeline.spec_file import load_spec

    return describe_plan(Blueprint(load_spec(spec)))


def build(spec: str | Path, out: str | Path, *, until: str | None = None, progress: bool = False) -> dict[str, Any]:
    """Make whatever the dataset in `out` lacks, and publish it. `until="write"` stops at the scripts."""
    from tonewright.pipeline.blueprint import Blueprint
    from tonewright.pipeline.spec_file import load_spec
    from tonewright.store.dataset import check_destination, read_manifest

    if until not in (None, "write"):
        raise BadInput(f"Unknown stage '{until}'; a build can stop only after 'write'.")
    # Everything that can be refused is refused here, before Prefect starts.
    file = load_spec(spec)
    check_destination(Path(out))
    current = read_manifest(Path(out))
    blueprint = Blueprint(file, current.partition if current else None)
    for backend in blueprint.backends():
        if not until or backend in blueprint.llms.values():
            backend.check_ready()

    from tonewright.flows.build import build_flow
    from tonewright.flows.server import prefect_server

    with prefect_server():
        return build_flow(str(file.path), str(out), until, progress)


def check(manifest: str | Path, spec: str | Path | None = None) -> list[dict[str, Any]]:
    """Run the QC gate on the clips of a CSV or JSON Lines file. A failed clip is a result, not an error."""
    from tonewright.pipeline.check import check_manifest
    from tonewright.pipeline.spec_file import load_spec

    return check_manifest(Path(manifest), load_spec(spec or "demo", needs_splits=False).spec)


def sql(dataset: str | Path, query: str) -> list[dict[str, Any]]:
    """Run one DuckDB SELECT over the tables dialogues, turns, steps, rejects and audio."""
    from tonewright.audit.database import run_query

    return run_query(Path(dataset), query)


def prompts(action: str = "list", *names: str, folder: str | Path | None = None) -> Any:
    """`list` the prompts, `show` one, or `diff` two. `folder` adds a user's own."""
    from tonewright.prompts.library import Library

    wanted = {"list": 0, "show": 1, "diff": 2}
    if wanted.get(action) != len(names):
        raise BadInput("Use `prompts list`, `prompts show NAME` or `prompts diff NAME OTHER`.")
    library = Library(Path(folder) if folder else None)
    chosen = [library.get(name) for name in names]
    if action == "diff":
        return {"from": chosen[0].id, "to": chosen[1].id, "diff": chosen[0].diff(chosen[1])}
    if action == "show":
        return chosen[0].describe() | {"text": chosen[0].text}
    return [prompt.describe() for prompt in library.all()]
