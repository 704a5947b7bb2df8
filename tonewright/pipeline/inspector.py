"""Put one clip through the gate: signal first, then words and emotion. Builds and `check` share it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from tonewright.audio.clip import Clip
from tonewright.pipeline.caller import Call, Caller
from tonewright.qc.base import Heard, Listener, Transcriber, Transcript
from tonewright.qc.gate import Fault, judge_emotion, judge_signal, judge_words
from tonewright.qc.signal import Signal
from tonewright.qc.words import compare_words, tokens
from tonewright.schemas.dialogue import Step
from tonewright.schemas.spec import Thresholds


@dataclass(frozen=True)
class Sample:
    """A clip, and what is claimed of it."""

    sha256: str
    load: Callable[[], Clip]
    signal: Signal
    language: str
    text: str | None
    emotion: str | None
    transcript: str | None = None  # given, in place of ASR


@dataclass
class Inspection:
    faults: list[Fault]
    findings: dict[str, Any] = field(default_factory=dict)  # by the name of the Turn's field
    steps: list[Step] = field(default_factory=list)


@dataclass(frozen=True)
class Inspector:
    caller: Caller
    asr: Transcriber
    listener: Listener | None
    limits: Thresholds

    def inspect(self, sample: Sample, target: str, take: int | None = None) -> Inspection:
        found = Inspection(self._signal_faults(sample))
        # Whisper invents words in silence, and any signal fault already fails the clip.
        if not found.faults:
            load = cache(sample.load)
            if sample.text is not None:
                self._check_words(sample, sample.text, load, found, target, take)
            if self.listener:
                self._check_emotion(sample, self.listener, load, found, target, take)
        return found

    def replay(self, sample: Sample, target: str, take: int) -> Inspection | None:
        """Inspect from the journal alone, or give None if that would need the audio."""
        needed: list[Call[Any]] = [self._asr_call(sample)]
        needed += [self._emotion_call(sample, self.listener)] if self.listener else []
        possible = self._signal_faults(sample) or all(map(self.caller.stored, needed))
        return self.inspect(sample, target, take) if possible else None

    def _signal_faults(self, sample: Sample) -> list[Fault]:
        words = None if sample.text is None else len(tokens(sample.text, sample.language))
        return judge_signal(sample.signal, words, self.limits)

    def _asr_call(self, sample: Sample) -> Call[Transcript]:
        # The text decides whether a quick pass is enough, though the recogniser never sees it.
        inputs = [sample.sha256, sample.language, sample.text if self.asr.has_quick_pass else None]
        return Call("asr", self.asr, inputs, Transcript)

    def _emotion_call(self, sample: Sample, listener: Listener) -> Call[Heard]:
        return Call("emotion", listener, sample.sha256, Heard)

    def _check_words(
        self, sample: Sample, text: str, load: Callable[[], Clip], found: Inspection, target: str, take: int | None
    ) -> None:
        def transcribe() -> Transcript:
            if self.asr.has_quick_pass:
                quick = self.asr.transcribe(load(), sample.language, quick=True)
                if compare_words(text, quick.transcript, sample.language).errors == 0:
                    return quick
            return self.asr.transcribe(load(), sample.language)

        call = self._asr_call(sample)
        given = sample.transcript
        result = self.caller.run(call, transcribe) if given is None else Transcript(transcript=given)
        errors = compare_words(text, result.transcript, sample.language)
        faults = judge_words(errors, result.transcript, sample.language, self.limits)
        found.faults += faults
        found.findings.update(transcript=result.transcript, error_rate=errors.rate)
        if given is None:
            found.steps.append(call.step(target, outcome(faults), result, errors.model_dump(), take=take))

    def _check_emotion(
        self,
        sample: Sample,
        listener: Listener,
        load: Callable[[], Clip],
        found: Inspection,
        target: str,
        take: int | None,
    ) -> None:
        call = self._emotion_call(sample, listener)
        heard = self.caller.run(call, lambda: listener.listen(load()))
        verified, faults = judge_emotion(sample.emotion, heard, self.limits)
        found.faults += faults
        found.findings.update(
            heard_emotion=heard.emotion, emotion_confidence=heard.confidence, emotion_verified=verified
        )
        found.steps.append(call.step(target, outcome(faults), heard, {"asked": sample.emotion}, take=take))


def outcome(faults: list[Fault]) -> str:
    return faults[0].reason if faults else "passed"
