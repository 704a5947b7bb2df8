"""Read safetensors checkpoints without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Tensor = NDArray[np.float32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def tensors(folder: Path, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    """Yield each tensor under `prefix` as float32, one at a time."""
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, "np") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        for name in names:
            # Reopened each time, or the mapped pages of a 6 GB file pile up in memory.
            with safe_open(path, "np") as file:
                yield name.removeprefix(prefix), file.get_tensor(name).astype(np.float32)
