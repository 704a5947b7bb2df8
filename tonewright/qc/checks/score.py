"""The base of the checks that record a model's score, and reject only if the spec gives a limit."""

from typing import Any

from tonewright.backends.base import Backend
from tonewright.qc.checks.base import ClipCheck, ClipSample, M
from tonewright.schemas.dialogue import Step


class ScoreCheck(ClipCheck[M]):
    """A score of the clean take. On the mix, a limit would reject rooms and scenes, and not bad speech."""

    hears_unmixed = True

    def __init__(self, name: str, limit: float | None, backend: Backend) -> None:
        super().__init__(name, None)
        self.limit, self.gates, self.backend = limit, limit is not None, backend

    def inputs(self, sample: ClipSample) -> Any:
        return self.audio(sample).sha256

    def made(self, step: Step) -> bool:
        """Another model's scores are on another scale, so they do not count."""
        return super().made(step) and step.model == self.backend.identity.model

    def is_too_low(self, score: float | None) -> bool:
        return score is not None and self.limit is not None and score < self.limit
