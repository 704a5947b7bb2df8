"""The fit's work folder: whatever is computed is kept, so a stopped fit resumes."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

Record = dict[str, Any]


class Work:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def once(self, name: str, compute: Callable[..., Any], *arguments: Any) -> Any:
        if (result := self.load(name)) is None:
            self.save(name, result := compute(*arguments))
        return result

    def load(self, name: str) -> Any:
        file = self._folder / f"{name}.pt"
        return torch.load(file) if file.exists() else None

    def save(self, name: str, value: Any) -> None:
        partial = self._folder / f"{name}.{os.getpid()}"
        torch.save(value, partial)
        partial.rename(partial.with_suffix(".pt"))
