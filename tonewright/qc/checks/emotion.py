"""The emotion check, and the witness that gives a second opinion on it."""

from typing import Any

from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.qc.checks.base import ClipCheck, ClipSample
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.spec import Thresholds
from tonewright.schemas.step_params import EmotionParams

_GENTLE, _NOT_GENTLE = ("comforting", "sorry"), ("angry", "happy")


class EmotionCheck(ClipCheck[EmotionPrediction]):
    """Classifies a clip's emotion, and rejects it if that is not the emotion that was asked for."""

    Measurement = EmotionPrediction
    stage = "emotion"
    reasons = ("wrong_emotion", "weak_emotion")
    # Classifiers take slowed or noisy speech for sad, which would pass that label for free and starve the rest.
    hears_unmixed = True
    backend: Listener

    def __init__(self, name: str, limits: Thresholds, classifier: Listener) -> None:
        super().__init__(name, limits)
        self.backend = classifier

    def inputs(self, sample: ClipSample) -> Any:
        return self.audio(sample).sha256

    def measure(self, sample: ClipSample) -> EmotionPrediction:
        return self.backend.listen_in(self.audio(sample).load(), sample.language)

    def verdict(self, measurement: EmotionPrediction, sample: ClipSample) -> Verdict:
        verified, faults = emotion_verdict(sample.emotion, measurement, self.settings)
        fields = {
            "heard_emotion": measurement.emotion,
            "emotion_confidence": measurement.confidence,
            "emotion_verified": verified,
        }
        return Verdict(faults, fields, EmotionParams(asked=sample.emotion, before_mix=sample.unmixed is not None))

    def describe(self, measurement: EmotionPrediction, sample: ClipSample) -> str:
        meant = f" in speech meant as {sample.emotion}" if sample.emotion else ""
        return f"Heard {measurement.emotion or 'no emotion'}{meant}. Knows {', '.join(measurement.scores)}."


class WitnessCheck(EmotionCheck):
    """Records what a second classifier hears in each kept clip. It rejects nothing, so its figures are unbiased."""

    stage = "witness"
    gates = False
    hears_unmixed = False

    def verdict(self, measurement: EmotionPrediction, sample: ClipSample) -> Verdict:
        return Verdict([], {"witness_emotion": measurement.emotion}, EmotionParams(asked=sample.emotion))


def emotion_verdict(asked: str | None, heard: EmotionPrediction, limits: Thresholds) -> tuple[bool | None, list[Fault]]:
    """Whether the label is verified, which is None where the classifier cannot tell, and any fault."""
    mismatch = [Fault("wrong_emotion", f"asked for {asked}, heard {heard.emotion or 'unknown'}")]
    if asked not in heard.scores:
        return (False, mismatch) if asked in _GENTLE and heard.emotion in _NOT_GENTLE else (None, [])
    if heard.emotion != asked:
        return False, mismatch
    if heard.confidence is not None and heard.confidence < limits.min_emotion_confidence:
        return False, [Fault("weak_emotion", f"heard {asked} with a confidence of only {heard.confidence:.2f}")]
    return True, []
