"""`kind: embedded`: a linear classifier on Whisper's encoder, fitted by `scripts/fit_listener.py`."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tonewright.audio.clip import Clip
from tonewright.backends.base import Identity
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.schemas.settings import BackendSettings

if TYPE_CHECKING:
    from tonewright.qc.emotion.whisper_encoder import WhisperEncoder

_FILE = Path(__file__).with_suffix(".npz")


class EmbeddedListener(Listener):
    """The default emotion classifier, which runs on the CPU and needs no torch."""

    Settings = BackendSettings
    runs_locally = True

    @cached_property
    def identity(self) -> Identity:
        revision = hashlib.sha256(_FILE.read_bytes()).hexdigest()[:16]
        return Identity("tonewright/whisper-base-emodb-listener", revision, "Apache-2.0; fitted on EmoDB (CC0)")

    def listen(self, clip: Clip) -> EmotionPrediction:
        from threadpoolctl import threadpool_limits

        encoder, fit = self._loaded
        # BLAS threads keep spinning after their work, into the next model's turn.
        with threadpool_limits(1, "blas"):
            logits = fit["weights"] @ encoder.features(clip) + fit["bias"]
        odds = np.exp(logits - logits.max())
        scores = {str(name): round(float(p), 4) for name, p in zip(fit["emotions"], odds / odds.sum(), strict=True)}
        best = max(scores, key=scores.__getitem__)
        return EmotionPrediction(emotion=best, confidence=scores[best], scores=scores)

    def close(self) -> None:
        self.__dict__.pop("_loaded", None)

    @cached_property
    def _loaded(self) -> "tuple[WhisperEncoder, dict[str, np.ndarray]]":
        from tonewright.qc.emotion.whisper_encoder import WhisperEncoder

        with np.load(_FILE, allow_pickle=False) as arrays:
            return WhisperEncoder(), dict(arrays)
