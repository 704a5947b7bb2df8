"""Read the float32 tensors of a checkpoint in PyTorch's old, unzipped format, without PyTorch."""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tonewright.audio.clip import Samples


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    """Imports nothing that the file names. Each tensor becomes a note of where its numbers lie."""

    def find_class(self, module: str, name: str) -> Any:
        return OrderedDict if name == "OrderedDict" else lambda *fields: _Tensor(*fields[:3])

    def persistent_load(self, pid: Any) -> Any:
        return pid[2]


def read_checkpoint(path: Path, entry: str) -> dict[str, Samples]:
    """The contiguous tensors under one entry, such as `model_state`."""
    with path.open("rb") as file:
        _magic, _protocol, _system, contents, keys = (_Unpickler(file).load() for _ in range(5))
        storages = {key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4") for key in keys}
    return {
        name: storages[tensor.storage][tensor.offset :][: np.prod(tensor.shape)].reshape(tensor.shape)
        for name, tensor in contents[entry].items()
    }
