"""The quality check: how clean does a clip sound?"""

from tonewright.qc.base import QualityModel, QualityScores
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.checks.score import ScoreCheck
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.step_params import ScoreParams


class QualityCheck(ScoreCheck[QualityScores]):
    """Records a predicted opinion score from 1 to 5, and rejects a clip that is under `min_quality`."""

    Measurement = QualityScores
    reasons = ("low_quality",)
    backend: QualityModel

    def measure(self, sample: ClipSample) -> QualityScores:
        return self.backend.score(self.audio(sample).load())

    def verdict(self, measurement: QualityScores, sample: ClipSample) -> Verdict:
        score = measurement.overall
        faults = [Fault("low_quality", f"a quality of {score}, under {self.limit}")] if self.is_too_low(score) else []
        return Verdict(faults, {"quality": score}, ScoreParams(before_mix=sample.unmixed is not None))

    def describe(self, measurement: QualityScores, sample: ClipSample) -> str:
        return f"Scored a clip {measurement.overall:.2f} on a scale of 1 to 5."
