"""The interface of a quality check, and the scripts and clips that checks are given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel

from tonewright.audio.clip import Clip
from tonewright.audio.signal import Signal
from tonewright.backends.base import Backend, CodeBackend, Identity
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.dialogue import Record, Script, Step
from tonewright.schemas.settings import Settings

S = TypeVar("S")
M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class ScriptSample:
    """A script that has not been spoken yet."""

    script: Script
    language: str
    human: Collection[str] = ()  # the turns that came from a source, by `Step.target`
    examples: str = ""  # the example answers in the prompt that wrote it


class VoiceReference(Record):
    """What a voice should sound like: a speaker embedding, and the name of what it was taken from."""

    name: str
    embedding: str


@dataclass(frozen=True)
class ClipSample:
    """A clip, and the words and emotion that it should have."""

    sha256: str
    load: Callable[[], Clip]
    signal: Signal
    language: str
    text: str | None
    emotion: str | None
    transcript: str | None = None  # given by the user, in place of ASR
    unmixed: "ClipSample | None" = None  # the engine's take, where this clip is a mix of it
    pronunciations: Mapping[str, str] = field(default_factory=dict)  # those of the spec that `text` uses
    reference: VoiceReference | None = None  # of its voice, where `qc.speaker` is set

    def as_test_tone(self) -> "ClipSample":
        """The sample with a second of a plain tone as its audio, which any working model can take."""
        tone = Clip((0.1 * np.sin(np.arange(16_000) * 2 * np.pi / 80)).astype(np.float32), 16_000)
        return replace(self, sha256="test tone", load=lambda: tone, unmixed=None)


class Check(ABC, Generic[S, M]):
    """One quality check: `measure` a sample, then give a `verdict` on the measurement.

    The measurement is journalled and stored in the row's provenance, so a changed limit calls no model.
    Subclass `ScriptCheck` or `ClipCheck`.
    """

    Settings: ClassVar[type[Settings]] = Settings  # its entry in `qc.checks`
    Measurement: type[M]
    stage: ClassVar[str] = "check"  # of its steps in the provenance
    version: ClassVar[str] = "1"  # raise it when `measure` changes
    reasons: ClassVar[tuple[str, ...]] = ()  # of the faults that it can find
    gates: bool = True  # if False, it only records, and only on samples that passed the others
    is_precondition: ClassVar[bool] = False  # if True, a fault here skips the checks after it

    def __init__(self, name: str, settings: Any) -> None:
        self.name, self.settings = name, settings

    @abstractmethod
    def measure(self, sample: S) -> M:
        """Look at the sample, without regard to any limit. Raise BadOutput if it cannot be measured."""

    @abstractmethod
    def verdict(self, measurement: M, sample: S) -> Verdict:
        """Apply the limits. It must not load audio or call a model, as it also runs on published rows."""

    def faults_in(self, step: Step, sample: S) -> list[Fault]:
        """Apply the limits to the measurement in a published step."""
        return self.verdict(step.read(self.Measurement), sample).faults

    @abstractmethod
    def inputs(self, sample: S) -> Any:
        """What of the sample determines the measurement, as JSON values for the journal key."""

    def parameters(self) -> dict[str, Any]:
        """The settings that change the measurement. Limits do not belong here."""
        return {}

    def applies_to(self, sample: S) -> bool:
        return True

    def is_journalled(self, sample: S) -> bool:
        """False where measuring is free, so that it needs neither a journal entry nor a step."""
        return True

    @cached_property
    def backend(self) -> Backend:
        """The model that measures. By default it is the check's own code."""
        return CodeBackend(self.name, Identity(self.name, self.version), self.parameters())

    def backend_for(self, sample: S) -> Backend:
        return self.backend

    def made(self, step: Step) -> bool:
        """Whether this step is one of this check's."""
        return step.stage == self.stage and (step.stage != Check.stage or step.generator == self.name)

    def describe(self, measurement: M, sample: S) -> str:
        """A sentence on one measurement, for `doctor`."""
        return f"Measured {measurement.model_dump_json()}."


class ScriptCheck(Check[ScriptSample, M]):
    """A check on each script, before any speech is paid for. A script that fails is written again."""

    def inputs(self, sample: ScriptSample) -> Any:
        return [sample.script.model_dump(exclude_defaults=True), sample.language]


class ClipCheck(Check[ClipSample, M]):
    """A check on each take or recording. A line whose take fails is spoken again."""

    hears_unmixed: ClassVar[bool] = False  # if True, it measures the take before any cue or channel is applied

    def inputs(self, sample: ClipSample) -> Any:
        return [self.audio(sample).sha256, sample.language, sample.text, sample.emotion]

    def audio(self, sample: ClipSample) -> ClipSample:
        """The form of the clip that this check measures."""
        return sample.unmixed if self.hears_unmixed and sample.unmixed else sample
