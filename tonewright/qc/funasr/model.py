"""Load and run a FunASR model. The library only warns about most faults, so this module raises errors for them."""

import hashlib
import io
import logging
import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from tonewright.audio.clip import Samples
from tonewright.audio.mel import RATE
from tonewright.backends.batching import Batcher
from tonewright.backends.hub.downloads import cause
from tonewright.backends.local import gpu_index
from tonewright.errors import BadInput, BadOutput
from tonewright.files.warning import warn_once

Options = tuple[tuple[str, Any], ...]

_INSTALL = "pip install 'tonewright[funasr]'"
# emotion2vec's published weights leave out a decoder that only training uses.
_MISSING_WEIGHT = re.compile(r"miss key in ckpt: (?!modality_encoders\.AUDIO\.decoder\.)(\S+),")
_RESULTS_KEPT = 8192  # more than the clips that can be between the recogniser and the listener
_LOADING = threading.Lock()
_LOADED: "WeakValueDictionary[tuple[Path, str, int], FunASRModel]" = WeakValueDictionary()


def require_funasr(name: str) -> None:
    if not (find_spec("funasr") and find_spec("torch")):
        raise BadInput(f"'{name}' under `qc` needs FunASR and torch, which are not installed. Run: {_INSTALL}")


def shared_model(folder: Path, device: str, threads: int) -> "FunASRModel":
    """Load a model, or return the copy that another back end holds. It is freed when none holds it."""
    with _LOADING:
        key = (folder, device, threads)
        model = _LOADED[key] = _LOADED.get(key) or FunASRModel(folder, device, threads)
        return model


class FunASRModel:
    """One loaded FunASR model, checked to have all its weights. Any number of threads may run it."""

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
            options = {"device": device, "ncpu": threads, "disable_update": True, "disable_pbar": True}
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
        # Also the model's lock: the library keeps each call's options on the model.
        self._batcher = Batcher[Options, Samples, dict[str, Any]]()
        self._recent: OrderedDict[tuple[bytes, Options], dict[str, Any]] = OrderedDict()

    def run(self, samples: Samples, batch_size: int, **options: Any) -> dict[str, Any]:
        """FunASR's result for one window of 16 kHz audio.

        Recent results are kept, as SenseVoice's one pass gives both the recogniser's words and the listener's emotion.
        """
        padded = np.pad(samples, (0, max(0, RATE // 2 - len(samples)))).astype(np.float32)
        key = hashlib.sha256(padded.data).digest(), tuple(sorted(options.items()))
        if (result := self._recent.get(key)) is None:
            result = self._recent[key] = self._batcher.submit(self._run_batch, key[1], padded, batch_size)
            if len(self._recent) > _RESULTS_KEPT:
                self._recent.popitem(last=False)
        return result

    def _run_batch(self, options: Options, batch: list[Samples]) -> list[dict[str, Any]]:
        # Only SenseVoice masks all its padding. The others get the clips in one call too, but hear them one by one,
        # so that no result depends on the rest of its batch.
        at_once = len(batch) if "SenseVoice" in self.architecture else 1
        with _logging_untouched():
            try:
                results = self._auto.generate(batch, batch_size=at_once, **dict(options))
            except Exception as error:
                raise BadOutput(f"{self.architecture} failed ({cause(error)})") from error
        return [dict(result) for result in results or [{}]]


def usable_device(device: str) -> str:
    """Turn `device` into a torch device that exists. The library would fall back to the CPU in silence."""
    try:
        import torch
    except Exception as error:
        raise BadInput(f"torch is installed but cannot be imported ({error}). Run: {_INSTALL}") from error

    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if device == "auto":
        if not count:
            warn_once("torch sees no GPU, so FunASR runs slowly on the CPU. Set `device: cpu` if that is meant.")
        device = "cuda" if count else "cpu"
    if (gpu := gpu_index(device)) is not None and gpu >= count:
        raise BadInput(f"`device` is {device}, but torch sees {count} GPUs. Install torch for CUDA, or use cpu.")
    return "cpu" if gpu is None else f"cuda:{gpu}"


@contextmanager
def _logging_untouched() -> Iterator[None]:
    """Keep the library from configuring the root logger, which it does unless that has a handler."""
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
