"""The sizes of a scheduled run, which adds to what is published and never takes away."""

from dataclasses import replace
from pathlib import Path

from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput
from tonewright.schemas.base import suggest
from tonewright.store.dataset import read_manifest


def grown(file: SpecFile, folder: Path, growth: dict[str, int]) -> SpecFile:
    """Growth counts from the published size, so a failed run adds nothing to the next one."""
    for split, rows in growth.items():
        if split not in file.spec.splits:
            raise BadInput(f"--grow: {file.path} has no split '{split}'; {suggest(split, file.spec.splits)}")
        if file.spec.splits[split].source:
            raise BadInput(f"--grow: {split} has a `source`, so it grows only when that file does.")
        if not isinstance(rows, int) or rows < 1:
            raise BadInput(f"--grow: {split} must grow by a whole number of rows, at least 1.")
    manifest = read_manifest(folder)
    published = manifest.counts.splits if manifest else {}
    splits = {
        name: split.model_copy(update={"size": max(split.size, published[name] + growth.get(name, 0))})
        if name in published and split.size and not split.source
        else split
        for name, split in file.spec.splits.items()
    }
    return replace(file, spec=file.spec.model_copy(update={"splits": splits}))
