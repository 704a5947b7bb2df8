"""`kind: whisper`: Whisper on CTranslate2."""

import re
import threading
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from tonewright.audio import mel
from tonewright.audio.clip import Clip, Samples
from tonewright.audio.windows import WINDOW, windows
from tonewright.backends.hub.downloads import WHISPER_BASE, WHISPER_SMALL
from tonewright.backends.local import DeviceSettings, LocalBackend
from tonewright.errors import BackendDown, BadInput
from tonewright.qc.asr.repeats import with_doubled_words, with_repeats
from tonewright.qc.base import Transcriber, Transcript
from tonewright.schemas.base import error_at
from tonewright.schemas.language import LanguageCode
from tonewright.schemas.settings import ModelName

_CONVERSION = "ct2-int8-1"
_DECODING = 2  # in journal keys: raising it has every stored clip transcribed again
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_QUICK_WINDOW = 6 * mel.RATE
_TIMESTAMP = re.compile(r"<\|(\d+\.\d+)\|>")
_SHORTEST_SENTENCE_SECONDS = 0.5
_CLIPS_AT_ONCE_ON_A_GPU = 4


class WhisperSettings(DeviceSettings):
    """The keys of `kind: whisper` in a spec."""

    # One model, or one a language and Whisper-base for the rest. docs/quality.md has the reason for the default.
    model: ModelName | dict[LanguageCode, ModelName] = {"en": WHISPER_BASE, "zh": WHISPER_SMALL}  # type: ignore[assignment]

    @model_validator(mode="after")
    def _revision_of_one_model(self) -> Self:
        if self.revision and isinstance(self.model, dict):
            raise error_at("revision", "belongs to one model; name it as `model`")
        return self


class Whisper(LocalBackend, Transcriber):
    """The embedded recogniser. With a model for each language it runs English's; `for_language` gives the others."""

    Settings = WhisperSettings
    has_quick_pass = True

    def __init__(self, name: str, settings: WhisperSettings) -> None:
        chosen = settings.model if isinstance(settings.model, dict) else {"en": settings.model}
        own = chosen.get("en", WHISPER_BASE)
        super().__init__(name, settings.model_copy(update={"model": own}))
        self._loading = threading.Lock()
        self._chosen = chosen
        self._fallback = WHISPER_BASE if isinstance(settings.model, dict) else own
        self._others = {
            model: Whisper(name, settings.model_copy(update={"model": model}))
            for model in {*chosen.values(), self._fallback} - {own}
        }

    def for_language(self, language: str) -> "Whisper":
        return self._others.get(self._chosen.get(language, self._fallback), self)

    def parameters(self) -> dict[str, Any]:
        return {"conversion": _CONVERSION, "decoding": _DECODING}

    @property
    def concurrency(self) -> int:
        """Two clips at a time on the CPU, since a second core does little to speed up one clip.

        On a GPU they run side by side, and not as a batch: padding a clip to another's length changes its transcript.
        """
        return min(2, self.threads) if self.gpu is None else _CLIPS_AT_ONCE_ON_A_GPU

    def check_ready(self) -> None:
        if self.gpu is not None:
            import ctranslate2

            if self.gpu >= (count := ctranslate2.get_cuda_device_count()):
                raise BadInput(
                    f"`device` of '{self.name}' under `qc` is cuda:{self.gpu}, but CTranslate2 sees {count} GPUs. "
                    "Check the NVIDIA driver, or use `device: cpu`."
                )

    def transcribe(self, clip: Clip, language: str, quick: bool = False) -> Transcript:
        with self._loading:
            model, vocabulary = self._loaded
        task = [f"<|{language}|>", "<|transcribe|>"] if model.is_multilingual else []
        if f"<|{language}|>" not in vocabulary or (not task and language != "en"):
            raise BadInput(f"{self.identity.model} does not know the language '{language}'. Use a code such as 'en'.")
        hear = partial(_hear, model, vocabulary, ["<|startoftranscript|>", *task])
        try:
            pieces = [with_repeats(piece, hear(piece, quick), partial(hear, quick=True)) for piece in windows(clip)]
        except RuntimeError as error:  # CUDA's libraries load only at the first clip
            if self.gpu is None:
                raise
            raise self._gpu_fault(error) from error
        return Transcript(transcript=" ".join(pieces))

    def close(self) -> None:
        for whisper in (self, *self._others.values()):
            whisper.__dict__.pop("_loaded", None)

    @cached_property
    def _loaded(self) -> tuple[Any, dict[str, int]]:
        import ctranslate2

        from tonewright.backends.hub import to_ctranslate2
        from tonewright.backends.hub.weights import read_json

        self.check_ready()
        folder = self.source.converted(_CONVERSION, to_ctranslate2.convert)
        threads = {"inter_threads": self.concurrency, "intra_threads": max(1, self.threads // self.concurrency)}
        try:
            model = ctranslate2.models.Whisper(str(folder), **_placement(self.gpu), **threads)
        except RuntimeError as error:
            if self.gpu is not None:
                raise self._gpu_fault(error) from error
            raise BackendDown(f"Cannot load {folder}: {error}. Delete that folder to convert it again.") from error
        return model, {token: at for at, token in enumerate(read_json(folder / "vocabulary.json"))}

    def _gpu_fault(self, error: Exception) -> BackendDown:
        return BackendDown(
            f"'{self.name}' under `qc` failed on cuda:{self.gpu}: {error}. "
            "Check that the GPU has room and that CUDA's libraries are installed, or use `device: cpu`."
        )


def _placement(gpu: int | None) -> dict[str, Any]:
    """CTranslate2's device and number type. A GPU gets the CPU's type if it can, for the most alike transcripts."""
    import ctranslate2

    if gpu is None:
        return {"compute_type": "int8"}
    has_int8 = "int8_float32" in ctranslate2.get_supported_compute_types("cuda", gpu)
    return {"device": "cuda", "device_index": gpu, "compute_type": "int8_float32" if has_int8 else "float32"}


def _hear(model: Any, vocabulary: dict[str, int], prompt: list[str], samples: Samples, quick: bool) -> str:
    import ctranslate2

    length = min(WINDOW, max(_QUICK_WINDOW, len(samples) + 2 * mel.RATE)) if quick else WINDOW
    features = mel.log_mel(np.pad(samples, (0, length - len(samples))), model.n_mels)[None]
    # CTranslate2 generates at most half of max_length. The cap ends a loop early.
    cap = min(448, 2 * (24 + 12 * len(samples) // mel.RATE))
    # Without timestamps Whisper loops more in a short window; with them it spells out a yawn, which must fail no clip.
    # A beam search would leave out a short last sentence more often.
    start = prompt if quick else [*prompt, "<|notimestamps|>"]
    finds_doubles = "<|en|>" in prompt or len(prompt) == 1  # measured only in English
    view = ctranslate2.StorageView.from_array(features)
    (result,) = model.generate(view, [start], beam_size=1, max_length=cap, return_logits_vocab=finds_doubles)
    tokens = result.sequences[0]
    if quick and _needs_full_window(tokens, len(samples) / mel.RATE):
        return _hear(model, vocabulary, prompt, samples, quick=False)
    if finds_doubles and result.logits:
        steps = (step if step.device == "cpu" else step.to_device(ctranslate2.Device.cpu) for step in result.logits[0])
        tokens = with_doubled_words(tokens, [np.asarray(step).ravel() for step in steps], vocabulary)
    return _text(tokens)


def _needs_full_window(tokens: list[str], seconds: float) -> bool:
    """Whether Whisper left a sentence for a next window, or began one where the clip has run out, as a loop does."""
    if all(token.startswith("<|") for token in tokens[-2:]):
        return True
    starts = [float(time[1]) for token in tokens[1:-1] if (time := _TIMESTAMP.fullmatch(token))]
    return any(start > seconds - _SHORTEST_SENTENCE_SECONDS for start in starts)


def _text(tokens: list[str]) -> str:
    """Tokens spell bytes: a printable byte stands for itself, and the rest follow in order from U+0100."""
    letters = "".join(token for token in tokens if not token.startswith("<|"))
    data = bytes(code if code < 256 else _UNPRINTABLE[code - 256] for code in map(ord, letters))
    return data.decode(errors="replace").strip()
