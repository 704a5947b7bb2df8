"""What the FunASR back ends share: where a model comes from, and where it runs."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from tonewright.audio.clip import Samples
from tonewright.backends.activity import announce
from tonewright.backends.hub.downloads import EMOTION2VEC, SENSEVOICE, Hub, ModelSource, pinned_revision
from tonewright.backends.local import LocalBackend, LocalSettings, gpu_index, names_a_device
from tonewright.errors import BadInput
from tonewright.qc.funasr.model import FunASRModel, require_funasr, shared_model, usable_device
from tonewright.schemas.base import PositiveCount, beside_spec, suggest
from tonewright.schemas.settings import ModelName

# FunASR's short names -> the repository on Hugging Face and on ModelScope.
_REPOSITORIES = {
    "SenseVoiceSmall": (SENSEVOICE, "iic/SenseVoiceSmall"),
    "paraformer-zh": (
        "funasr/paraformer-zh",
        "iic/speech_seaco_paraformer_large_asr_nat-zh-cn-16k-common-vocab8404-pytorch",
    ),
    "paraformer-en": ("funasr/paraformer-en", "iic/speech_paraformer-large-vad-punc_asr_nat-en-16k-common-vocab10020"),
    "emotion2vec_plus_large": (EMOTION2VEC, "iic/emotion2vec_plus_large"),
    "emotion2vec_plus_base": ("emotion2vec/emotion2vec_plus_base", "iic/emotion2vec_plus_base"),
    "emotion2vec_plus_seed": ("emotion2vec/emotion2vec_plus_seed", "iic/emotion2vec_plus_seed"),
}
_FILES = ("*.yaml", "*.json", "*.pt", "*.model", "*.mvn", "tokens.txt", "seg_dict")
_GPU_BATCH_SIZE = 16


def _folder_or_repository(model: str, info: ValidationInfo) -> str:
    if ((folder := beside_spec(Path(model), info)) / "config.yaml").exists():
        return str(folder)
    if "/" not in model and model not in _REPOSITORIES:
        raise ValueError(f"'{model}' is neither a model's folder nor owner/name; {suggest(model, _REPOSITORIES)}")
    return model


FunASRName = Annotated[ModelName, AfterValidator(_folder_or_repository)]


class FunASRSettings(LocalSettings):
    """The spec keys of a FunASR model: those of any local model, its hub, its device and its batch size."""

    model: FunASRName = SENSEVOICE
    hub: Hub | None = None  # ModelScope for a name under iic/, else Hugging Face
    device: str = "auto"
    batch_size: Annotated[PositiveCount, Field(le=256)] | None = None  # 16 on a GPU, and 1 on the CPU

    @field_validator("device")
    @classmethod
    def _cpu_or_cuda(cls, device: str) -> str:
        if device != "auto" and not names_a_device(device):
            raise ValueError("must be auto, cpu, cuda, or one GPU such as cuda:1")
        return device


class FunASRBackend(LocalBackend):
    """The base of the transcriber and the emotion classifiers that run through FunASR."""

    Settings = FunASRSettings
    settings: FunASRSettings
    architectures: ClassVar[tuple[str, ...]]  # a part of the `model` in config.yaml

    @cached_property
    def source(self) -> ModelSource:
        name = self.settings.model
        if Path(name).is_absolute():
            return super().source
        hub = self.settings.hub or ("modelscope" if name.startswith("iic/") else "huggingface")
        names = next((pair for short, pair in _REPOSITORIES.items() if name in (short, *pair)), (name, name))
        if hub == "modelscope":
            return ModelSource(names[1], self.settings.revision or "master", hub)
        return ModelSource(names[0], self.settings.revision or pinned_revision(names[0]))

    @property
    def concurrency(self) -> int:
        """One batch running and one gathering. Planning asks for this, so it cannot ask torch what `auto` is."""
        return 2 * (self.settings.batch_size or (1 if self.settings.device == "cpu" else _GPU_BATCH_SIZE))

    @property
    def gpu(self) -> int | None:
        return gpu_index(self._device)

    def run(self, samples: Samples, **options: Any) -> dict[str, Any]:
        """FunASR's result for one window of audio, which is heard in a batch with other threads' windows."""
        batch_size = self.settings.batch_size or (1 if self.gpu is None else _GPU_BATCH_SIZE)
        return self.model.run(samples, batch_size, **options)

    def check_ready(self) -> None:
        require_funasr(self.name)

    def close(self) -> None:
        self.__dict__.pop("model", None)

    @cached_property
    def _device(self) -> str:
        self.check_ready()
        return usable_device(self.settings.device)

    @cached_property
    def model(self) -> FunASRModel:
        device = self._device
        # Fetched here, because the library ignores a revision on Hugging Face and only prints a failed download.
        folder = self.source.fetch(*_FILES)
        with announce(f"Loading {self.identity.model}"):
            model = shared_model(folder, device, self.threads)
        if not any(known in model.architecture for known in self.architectures):
            raise BadInput(
                f"{self.settings.model} is a model of the kind {model.architecture}, but '{self.name}' under `qc` "
                f"needs {' or '.join(self.architectures)} here. Change its `model`."
            )
        return model
