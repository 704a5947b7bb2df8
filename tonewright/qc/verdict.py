"""The outcome of a check."""

from dataclasses import dataclass, field
from typing import Any

from tonewright.schemas.step_params import StepParams


@dataclass(frozen=True)
class Fault:
    """Why a script or clip fails: a short `reason` that rejects are counted by, and a `detail` for people."""

    reason: str
    detail: str


@dataclass(frozen=True)
class Verdict:
    """What a check makes of its measurement. One with no faults passes."""

    faults: list[Fault] = field(default_factory=list)
    turn_fields: dict[str, Any] = field(default_factory=dict)  # to set on the clip's `Turn`, such as `transcript`
    params: StepParams = field(default_factory=StepParams)  # to store in the step, beside the measurement


def outcome(faults: list[Fault]) -> str:
    """The `outcome` of a step with these faults."""
    return faults[0].reason if faults else "passed"
