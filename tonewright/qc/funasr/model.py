"""One FunASR model in memory. The library turns most faults into warnings, and this turns them back."""

import io
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from tonewright.audio.clip import Samples
from tonewright.audio.mel import RATE
from tonewright.errors import BadInput, BadOutput

_INSTALL = "pip install 'tonewright[funasr]'"
# emotion2vec's published weights leave out a decoder that only training uses.
_MISSING_WEIGHT = re.compile(r"miss key in ckpt: (?!modality_encoders\.AUDIO\.decoder\.)(\S+),")
_LOCK = threading.RLock()  # the library keeps each call's options on the model, and its thread count in the process
_LOADED: "WeakValueDictionary[tuple[Path, str, int], FunASRModel]" = WeakValueDictionary()


def require_funasr(name: str) -> None:
    if not (find_spec("funasr") and find_spec("torch")):
        raise BadInput(f"'{name}' under `qc` needs FunASR and torch, which are not installed. Run: {_INSTALL}")


def shared_model(folder: Path, device: str, threads: int) -> "FunASRModel":
    """A model that both transcribes and listens is loaded once, and freed when neither holds it."""
    with _LOCK:
        key = (folder, device, threads)
        model = _LOADED[key] = _LOADED.get(key) or FunASRModel(folder, device, threads)
        return model


class FunASRModel:
    def __init__(self, folder: Path, device: str, threads: int) -> None:
        remedy = "Give a whole FunASR model, with its config.yaml and model.pt, as `model`."
        if not (folder / "config.yaml").is_file():
            raise BadInput(f"{folder} has no config.yaml. {remedy}")
        # It prints whatever it is told, and standard output is for results.
        with _logging_untouched(), redirect_stdout(io.StringIO()) as printed:
            try:
                from funasr import AutoModel
            except Exception as error:
                raise BadInput(f"FunASR is installed but cannot be imported ({error}). Run: {_INSTALL}") from error
            options = {"device": _usable(device), "ncpu": threads, "disable_update": True, "disable_pbar": True}
            try:
                # With a folder, `hub` only picks a reader. The other one would drop the rest of `frontend_conf`.
                self._auto = AutoModel(
                    model=str(folder), hub="ms", frontend_conf={"dither": 0.0}, ignore_init_mismatch=False, **options
                )
            except Exception as error:
                raise BadInput(f"FunASR cannot load {folder} ({_cause(error)}). {remedy}") from error
        missing = _MISSING_WEIGHT.findall(printed.getvalue())
        if missing or not Path(self._auto.kwargs.get("init_param") or "").is_file():
            lacking = f"{len(missing)} of its weights, such as {missing[0]}" if missing else "its weights"
            raise BadInput(f"{folder} lacks {lacking}, which FunASR would leave random. {remedy}")
        self.architecture: str = self._auto.kwargs["model"]

    def run(self, samples: Samples, **options: Any) -> dict[str, Any]:
        """The result for one piece at 16 kHz."""
        padded = np.pad(samples, (0, max(0, RATE // 2 - len(samples)))).astype(np.float32)
        with _LOCK, _logging_untouched():
            try:
                results = self._auto.generate(padded, **options)
            except Exception as error:
                raise BadOutput(f"{self.architecture} failed ({_cause(error)})") from error
        return dict(results[0]) if results else {}


def _usable(device: str) -> str:
    """Asked for a GPU that is not there, the library would crawl on the CPU without a word."""
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device == "auto":
        return "cuda" if count else "cpu"
    if device != "cpu" and int(device.partition(":")[2] or 0) >= count:
        raise BadInput(f"`device` is {device}, but torch sees {count} GPUs. Install torch for CUDA, or use cpu.")
    return device


@contextmanager
def _logging_untouched() -> Iterator[None]:
    """The library configures the root logger, unless that has a handler already."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
