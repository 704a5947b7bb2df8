"""Load and run a FunASR model. The library only warns about most faults, so this module raises errors for them."""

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
from tonewright.backends.hub.downloads import cause
from tonewright.errors import BadInput, BadOutput

log = logging.getLogger(__name__)

_INSTALL = "pip install 'tonewright[funasr]'"
# emotion2vec's published weights leave out a decoder that only training uses.
_MISSING_WEIGHT = re.compile(r"miss key in ckpt: (?!modality_encoders\.AUDIO\.decoder\.)(\S+),")
_LOCK = threading.RLock()  # the library keeps each call's options on the model, and its thread count in the process
_LOADED: "WeakValueDictionary[tuple[Path, str, int], FunASRModel]" = WeakValueDictionary()


def require_funasr(name: str) -> None:
    if not (find_spec("funasr") and find_spec("torch")):
        raise BadInput(f"'{name}' under `qc` needs FunASR and torch, which are not installed. Run: {_INSTALL}")


def shared_model(folder: Path, device: str, threads: int) -> "FunASRModel":
    """Load a model, or return the copy that another back end holds. It is freed when none holds it."""
    with _LOCK:
        key = (folder, device, threads)
        model = _LOADED[key] = _LOADED.get(key) or FunASRModel(folder, device, threads)
        return model


class FunASRModel:
    """One loaded FunASR model, checked to have all its weights."""

    def __init__(self, folder: Path, device: str, threads: int) -> None:
        remedy = "Give a whole FunASR model, with its config.yaml and model.pt, as `model`."
        if not (folder / "config.yaml").is_file():
            raise BadInput(f"{folder} has no config.yaml. {remedy}")
        # The library prints as it loads, and standard output is for results.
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
                raise BadInput(f"FunASR cannot load {folder} ({cause(error)}). {remedy}") from error
        missing = _MISSING_WEIGHT.findall(printed.getvalue())
        if missing or not Path(self._auto.kwargs.get("init_param") or "").is_file():
            lacking = f"{len(missing)} of its weights, such as {missing[0]}" if missing else "its weights"
            raise BadInput(f"{folder} lacks {lacking}, which FunASR would leave random. {remedy}")
        self.architecture: str = self._auto.kwargs["model"]

    def run(self, samples: Samples, **options: Any) -> dict[str, Any]:
        """Run the model on one window of 16 kHz audio, and return FunASR's result."""
        padded = np.pad(samples, (0, max(0, RATE // 2 - len(samples)))).astype(np.float32)
        with _LOCK, _logging_untouched():
            try:
                results = self._auto.generate(padded, **options)
            except Exception as error:
                raise BadOutput(f"{self.architecture} failed ({cause(error)})") from error
        return dict(results[0]) if results else {}


def _usable(device: str) -> str:
    """Turn `device` into a torch device that exists. The library would fall back to the CPU in silence."""
    import torch

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device == "auto":
        if not count:
            log.warning("torch sees no GPU, so FunASR runs slowly on the CPU. Set `device: cpu` if that is meant.")
        return "cuda" if count else "cpu"
    if device != "cpu" and int(device.partition(":")[2] or 0) >= count:
        raise BadInput(f"`device` is {device}, but torch sees {count} GPUs. Install torch for CUDA, or use cpu.")
    return device


@contextmanager
def _logging_untouched() -> Iterator[None]:
    """Keep the library from configuring the root logger, which it does unless that has a handler."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
