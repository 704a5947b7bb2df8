"""Put one clip through the gate: signal first, then words and emotion. Builds and `check` share it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from tonewright.audio.clip import Clip
from tonewright.audio.signal import Signal
from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.errors import BadOutput
from tonewright.qc.base import EmotionPrediction, Listener, Transcriber, Transcript
from tonewright.qc.gate import Fault, judge_emotion, judge_signal, judge_words
from tonewright.qc.text.words import compare_words, tokens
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
    unmixed: "Sample | None" = None  # the engine's take, where this clip is a mix of it
    forgiven: frozenset[str] = frozenset()  # reasons that are measured and recorded, but do not fail it


@dataclass
class CheckResult:
    faults: list[Fault]
    findings: dict[str, Any] = field(default_factory=dict)  # by the name of the Turn's field
    steps: list[Step] = field(default_factory=list)


@dataclass(frozen=True)
class ClipChecker:
    gateway: ModelGateway
    asr: Transcriber
    listener: Listener | None
    limits: Thresholds
    witness: Listener | None = None

    def inspect(self, sample: Sample, target: str, take: int | None = None) -> CheckResult:
        found = CheckResult(self.signal_faults(sample))
        # Whisper invents words in silence, and any other signal fault already fails the clip.
        if all(fault.reason in sample.forgiven for fault in found.faults):
            sample = replace(sample, load=cache(sample.load))
            if sample.text is not None:
                self._check_words(sample, sample.text, found, target, take)
            if self.listener:
                self._check_emotion(sample, self.listener, found, target, take)
        found.faults = [fault for fault in found.faults if fault.reason not in sample.forgiven]
        return found

    def replay(self, sample: Sample, target: str, take: int) -> CheckResult | None:
        """Inspect from the journal alone, or give None if that would need the audio."""
        heard = self.gateway.stored(self._asr_call(sample)) and self.has_listened_to((sample.unmixed or sample).sha256)
        possible = self.signal_faults(sample) or heard
        return self.inspect(sample, target, take) if possible else None

    def has_listened_to(self, sha256: str) -> bool:
        return (
            self.listener is None
            or self.gateway.stored(ModelCall("emotion", self.listener, sha256, EmotionPrediction)) is not None
        )

    def signal_faults(self, sample: Sample) -> list[Fault]:
        words = None if sample.text is None else len(tokens(sample.text, sample.language))
        return judge_signal(sample.signal, words, self.limits)

    def take_down(self, sample: Sample, found: CheckResult, target: str) -> None:
        """Give a clip with no text the recogniser's. Nothing has checked it, so it has no error rate."""
        call, asr = self._asr_call(sample), self.asr.for_language(sample.language)
        result = self.gateway.run(call, lambda: asr.transcribe(sample.load(), sample.language))
        found.findings.update(text=" ".join(result.transcript.split()), transcript=result.transcript)
        found.steps.append(call.step(target, "passed", result, {}))

    def call_witness(self, sample: Sample, found: CheckResult, target: str, take: int | None = None) -> None:
        """Record what the witness hears. Neither its answer nor its failure counts against the clip."""
        if (witness := self.witness) is None:
            return
        call, details = ModelCall("witness", witness, sample.sha256, EmotionPrediction), {"asked": sample.emotion}
        try:
            heard = self.gateway.run(call, lambda: witness.listen(sample.load()))
        except BadOutput as error:
            found.steps.append(call.step(target, "check_error", None, details | {"fault": str(error)}, take=take))
            return
        found.findings["witness_emotion"] = heard.emotion
        found.steps.append(call.step(target, "recorded", heard, details, take=take))

    def _asr_call(self, sample: Sample) -> ModelCall[Transcript]:
        asr = self.asr.for_language(sample.language)
        # The text decides whether a quick pass is enough, though the recogniser never sees it.
        return ModelCall(
            "asr", asr, [sample.sha256, sample.language, sample.text if asr.has_quick_pass else None], Transcript
        )

    def _check_words(self, sample: Sample, text: str, found: CheckResult, target: str, take: int | None) -> None:
        def transcribe() -> Transcript:
            asr = self.asr.for_language(sample.language)
            if asr.has_quick_pass:
                quick = asr.transcribe(sample.load(), sample.language, quick=True)
                if compare_words(text, quick.transcript, sample.language).errors == 0:
                    return quick
            return asr.transcribe(sample.load(), sample.language)

        call = self._asr_call(sample)
        given = sample.transcript
        result = self.gateway.run(call, transcribe) if given is None else Transcript(transcript=given)
        errors = compare_words(text, result.transcript, sample.language)
        faults = judge_words(errors, result.transcript, sample.language, self.limits)
        found.faults += faults
        found.findings.update(transcript=result.transcript, error_rate=errors.rate)
        if given is None:
            found.steps.append(call.step(target, outcome(faults), result, errors.model_dump(), take=take))

    def _check_emotion(
        self, sample: Sample, listener: Listener, found: CheckResult, target: str, take: int | None
    ) -> None:
        # Listeners take slowed or noisy speech for sad, which would pass that label for free and starve the rest.
        speech = sample.unmixed or sample
        call = ModelCall("emotion", listener, speech.sha256, EmotionPrediction)
        heard = self.gateway.run(call, lambda: listener.listen(speech.load()))
        verified, faults = judge_emotion(sample.emotion, heard, self.limits)
        found.faults += faults
        found.findings.update(
            heard_emotion=heard.emotion, emotion_confidence=heard.confidence, emotion_verified=verified
        )
        details = {"asked": sample.emotion} | ({"before_mix": True} if sample.unmixed else {})
        found.steps.append(call.step(target, outcome(faults), heard, details, take=take))


def outcome(faults: list[Fault]) -> str:
    return faults[0].reason if faults else "passed"
