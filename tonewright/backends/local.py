"""The base of back ends whose model runs in this process."""

import hashlib
import re
from functools import cached_property
from pathlib import Path

from pydantic import field_validator

from tonewright.backends.base import Backend, Identity
from tonewright.backends.hub.downloads import ModelSource, known_licence, pinned_revision
from tonewright.schemas.base import PositiveCount
from tonewright.schemas.settings import BackendSettings, ModelName

_WEIGHT_SUFFIXES = (".safetensors", ".gguf", ".onnx", ".bin", ".pt")


class LocalSettings(BackendSettings):
    """The spec keys of every local model: a hub repository or a path, its revision, and the CPU threads to use."""

    model: ModelName
    revision: str | None = None
    threads: PositiveCount | None = None


class DeviceSettings(LocalSettings):
    """The spec keys of a local model that runs on the CPU unless `device` names a GPU."""

    device: str = "cpu"

    @field_validator("device")
    @classmethod
    def _cpu_or_cuda(cls, device: str) -> str:
        if not names_a_device(device):
            raise ValueError("must be cpu, cuda, or one GPU such as cuda:1")
        return device


def names_a_device(text: str) -> bool:
    return bool(re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", text))


def gpu_index(device: str) -> int | None:
    """The number of the GPU that a device such as cuda:1 names, or None for the CPU."""
    return None if device == "cpu" else int(device.partition(":")[2] or 0)


class LocalBackend(Backend):
    """A back end that loads its weights from a hub or a folder, at the first request."""

    runs_locally = True
    settings: LocalSettings

    @cached_property
    def source(self) -> ModelSource:
        model = self.settings.model
        if Path(model).is_absolute():
            return ModelSource(model, _content_revision(Path(model)))
        return ModelSource(model, self.settings.revision or pinned_revision(model))

    @property
    def identity(self) -> Identity:
        name = self.source.name
        # A local model goes by its name and content, so that moving it redoes nothing.
        return Identity(
            Path(name).name if Path(name).is_absolute() else name, self.source.revision, known_licence(name)
        )

    def commits(self) -> dict[str, str]:
        return {self.source.revision: self.source.commit} if self.source.is_unpinned else {}

    @property
    def gpu(self) -> int | None:
        """The number of the GPU that it runs on, if any. No journal key holds it, so moving a model redoes nothing."""
        return gpu_index(self.settings.device) if isinstance(self.settings, DeviceSettings) else None

    @property
    def uses_cores(self) -> bool:
        return self.gpu is None

    @cached_property
    def threads(self) -> int:
        import joblib

        return self.settings.threads or min(int(joblib.cpu_count()), 16)


def _content_revision(path: Path) -> str:
    """Hash 64 samples of each weight file. Reading gigabytes whole would stall every plan."""
    files = [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.suffix in _WEIGHT_SUFFIXES)
    sample = hashlib.sha256()
    for file in files:
        size = file.stat().st_size
        sample.update(str(size).encode())
        with file.open("rb") as stream:
            for part in range(64):
                stream.seek(size * part // 64)
                sample.update(stream.read(65536))
    return f"local-{sample.hexdigest()[:16]}"
