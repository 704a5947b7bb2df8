"""The base class of every TTS back end, with its request and its result."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from tonewright.audio.clip import Clip
from tonewright.backends.base import Backend
from tonewright.schemas.base import suggest
from tonewright.schemas.settings import Voice
from tonewright.tts.voice_bank.files import Reference


@dataclass(frozen=True)
class Line:
    """A request for one take of one turn. Journal keys hold these field names."""

    text: str  # in words: the turn's `spoken_text`
    language: str
    voice: str
    emotion: str | None
    take: int  # from 1; an engine that cannot be seeded must still vary its takes
    seed: int
    event: str | None = None  # only one of the engine's own `events`


@dataclass(frozen=True)
class Speech:
    """A synthesised clip, and how it was made."""

    clip: Clip
    controls: dict[str, Any]  # every control that was applied
    seed: int | None = None  # only if the model or its server was given it
    served_model: str | None = None
    spoken_text: str | None = None  # what the engine was given, if not the line's text
    source: str | None = None  # the reference clip that was cloned, as its bank names it


class SpeechEngine(Backend):
    """A TTS back end: it has voices, renders some emotions, and turns a `Line` into `Speech`."""

    emotion_remedy: ClassVar[str] = ""  # how to get more emotions from it, for the plan's refusal

    @property
    @abstractmethod
    def voices(self) -> list[Voice]: ...

    @property
    @abstractmethod
    def emotions(self) -> frozenset[str]:
        """The emotions that it really renders. The plan refuses the rest."""

    @property
    def events(self) -> frozenset[str]:
        """The sounds, such as a cough, that it has a token of its own for."""
        return frozenset()

    def speaks(self, language: str) -> bool:
        return True

    def references(self, voice: str, emotion: str | None, language: str) -> list[Reference]:
        """The recordings that it clones this voice from, if it has a voice bank."""
        return []

    def corrected_phonemes(self, line: Line) -> str | None:
        """The line's phonemes, if the engine's front end corrects them. They are then part of the take's journal key.

        Raises UnclearReading if the front end cannot tell how a word is said.
        """
        return None

    @abstractmethod
    def speak(self, line: Line) -> Speech:
        """Synthesise one take. Raise BadOutput if this line failed, and BackendDown if every line would."""


def known_voices(names: list[str] | None, known: list[str]) -> list[str] | None:
    """Validate a spec's choice among an engine's own voices."""
    for name in names or []:
        if name not in known:
            raise ValueError(f"unknown voice '{name}'; {suggest(name, known)}")
    return names
