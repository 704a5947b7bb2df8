"""The base of back ends whose model runs in this process."""

import hashlib
from functools import cached_property
from pathlib import Path

from tonewright.backends.base import Backend, Identity
from tonewright.backends.cores import thread_count
from tonewright.backends.hub.downloads import ModelSource, known_licence, pinned_revision
from tonewright.schemas.base import PositiveCount
from tonewright.schemas.settings import BackendSettings, ModelName

_WEIGHT_SUFFIXES = (".safetensors", ".gguf", ".onnx", ".bin", ".pt")


class LocalSettings(BackendSettings):
    model: ModelName
    revision: str | None = None
    threads: PositiveCount | None = None


class LocalBackend(Backend):
    runs_locally = True
    settings: LocalSettings

    @cached_property
    def source(self) -> ModelSource:
        model = self.settings.model
        if Path(model).is_absolute():
            return ModelSource(model, _content_revision(Path(model)))
        return ModelSource(model, self.settings.revision or pinned_revision(model) or "main")

    @property
    def identity(self) -> Identity:
        name = self.source.name
        # A local model goes by its name and content, so that moving it redoes nothing.
        return Identity(
            Path(name).name if Path(name).is_absolute() else name, self.source.revision, known_licence(name)
        )

    @property
    def threads(self) -> int:
        return self.settings.threads or thread_count()


def _content_revision(path: Path) -> str:
    """A hash of 64 stretches of each weight file; reading gigabytes whole would stall every plan."""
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
