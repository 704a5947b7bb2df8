"""What every ASR, emotion, speaker and quality back end offers."""

from abc import abstractmethod
from typing import Any, ClassVar

from pydantic import SerializerFunctionWrapHandler, model_serializer

from tonewright.audio.clip import Clip, Samples
from tonewright.backends.base import Backend
from tonewright.schemas.dialogue import Record


class Transcript(Record):
    """What a recogniser heard in one clip."""

    transcript: str
    served_model: str | None = None
    tags: dict[str, str] | None = None  # what else the recogniser noted: `language`, `emotion`, `event`

    @model_serializer(mode="wrap")
    def _without_absent_tags(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(self).items() if name != "tags" or value}


class EmotionPrediction(Record):
    """What an emotion classifier heard in one clip."""

    emotion: str | None  # None when the listener abstains
    confidence: float | None
    scores: dict[str, float]  # its keys are the emotions that this listener knows


class Transcriber(Backend):
    """The base class of speech recognisers: a clip in, its words out."""

    # Whether `quick=True` is much cheaper. A quick transcript can pass a clip but fail one only for a doubled word.
    has_quick_pass: ClassVar[bool] = False

    @abstractmethod
    def transcribe(self, clip: Clip, language: str, quick: bool = False) -> Transcript:
        """Never given the script: a prompted recogniser hears what it expects."""

    def for_language(self, language: str) -> "Transcriber":
        """The back end to call, key and credit for this language. Closing this one closes it too."""
        return self


class Listener(Backend):
    """The base class of emotion classifiers: a clip in, its emotion out."""

    @abstractmethod
    def listen(self, clip: Clip) -> EmotionPrediction: ...

    def listen_in(self, clip: Clip, language: str) -> EmotionPrediction:
        """Listen to a clip whose language is known. Most classifiers have no use for it."""
        return self.listen(clip)


class SpeakerEncoder(Backend):
    """A model whose vectors point the same way for clips of one speaker."""

    same_person: ClassVar[float]  # the cosine similarity from which two names' mean vectors count as one person

    @abstractmethod
    def embed(self, clip: Clip) -> Samples: ...


class QualityScores(Record):
    """Predicted opinion scores, from 1 (bad) to 5 (excellent)."""

    overall: float
    speech: float | None = None
    background: float | None = None


class QualityModel(Backend):
    """A model that predicts how people would rate a clip's sound."""

    @abstractmethod
    def score(self, clip: Clip) -> QualityScores: ...
