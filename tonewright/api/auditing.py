"""Inspect a dataset, its versions and the prompts."""

from pathlib import Path
from typing import Any

from tonewright.errors import BadInput


def versions(dataset: str | Path, action: str = "list", *numbers: int, keep: int | None = None) -> Any:
    """`list` a dataset's versions, `diff` two by number, `restore` one, or `prune` all but the newest `keep`."""
    from tonewright.store.restore import restore_version
    from tonewright.store.versions import diff_versions, list_versions, prune_versions

    if action == "list" and not numbers and keep is None:
        return list_versions(Path(dataset))
    if action == "diff" and len(numbers) == 2 and keep is None:
        return diff_versions(Path(dataset), *numbers)
    if action == "restore" and len(numbers) == 1 and keep is None:
        return restore_version(Path(dataset), *numbers)
    if action == "prune" and not numbers and keep is not None and keep >= 0:
        return prune_versions(Path(dataset), keep)
    raise BadInput(
        "Use `versions DATASET list`, `versions DATASET diff A B`, `versions DATASET restore N` "
        "or `versions DATASET prune --keep N`."
    )


def audit(dataset: str | Path, against: str | Path | None = None) -> dict[str, Any]:
    """Find what the splits share, and probe for shortcuts. A leak gives `ok: False`, not an error."""
    from tonewright.audit.report import audit_dataset

    return audit_dataset(Path(dataset), None if against is None else Path(against))


def trace(dataset: str | Path, id: str) -> dict[str, Any]:
    """Return one row or reject with every step that made it, and its prompts as they were sent."""
    from tonewright.audit.trace import trace_sample

    return trace_sample(Path(dataset), id)


def verify(dataset: str | Path) -> dict[str, Any]:
    """Check every shard, clip and prompt against its hash. Damage is `ok: False`, not an error."""
    from tonewright.audit.verify import verify_dataset

    return verify_dataset(Path(dataset))


def sql(dataset: str | Path, query: str) -> list[dict[str, Any]]:
    """Run one DuckDB SELECT over the tables dialogues, turns, steps, rejects, audio and ratings."""
    from tonewright.audit.query import run_query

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
