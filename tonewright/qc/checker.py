"""Run a list of checks on one script or clip, through the journal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NoReturn

from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.errors import BadOutput, Unanswered
from tonewright.qc.checks.base import Check, M, S
from tonewright.qc.verdict import Fault, outcome
from tonewright.schemas.dialogue import Step
from tonewright.schemas.step_params import StepParams


@dataclass
class CheckResult:
    """The verdicts of all the checks on one sample, added up."""

    faults: list[Fault] = field(default_factory=list)
    turn_fields: dict[str, Any] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    measurements: dict[str, Any] = field(default_factory=dict)  # by the check's name


@dataclass(frozen=True)
class Checker(Generic[S]):
    """Runs `checks` in order. Builds, `check` and `calibrate` all go through it."""

    gateway: ModelGateway
    checks: Sequence[Check[S, Any]]

    def run(
        self, sample: S, target: str, take: int | None = None, forgiven: Collection[str] = (), control: S | None = None
    ) -> CheckResult:
        """Raises BadOutput if a check that gates cannot measure. `forgiven` reasons are recorded, but do not fail.

        If its model gives no answer, the error is Unanswered, unless the model does answer for the sample `control`.
        """
        result = CheckResult()
        for check in self.checks:
            if not check.applies_to(sample) or (result.faults and not check.gates):
                continue
            call = call_of(check, sample)
            try:
                measurement = result.measurements[check.name] = self._measure_or_blame(check, sample, call, control)
            except BadOutput as error:
                if check.gates:
                    raise
                params = StepParams(fault=str(error))
                result.steps.append(call.step(target, "check_error", None, params, take=take))
                continue
            verdict = check.verdict(measurement, sample)
            result.faults += [fault for fault in verdict.faults if check.gates and fault.reason not in forgiven]
            result.turn_fields |= verdict.turn_fields
            if check.is_journalled(sample):
                ended = outcome(verdict.faults) if check.gates else "recorded"
                result.steps.append(call.step(target, ended, measurement, verdict.params, take=take))
            if result.faults and check.is_precondition:
                break
        return result

    def measure(self, check: Check[S, M], sample: S, call: ModelCall[M] | None = None) -> M:
        if not check.is_journalled(sample):
            return check.measure(sample)
        return self.gateway.run(call or call_of(check, sample), lambda: check.measure(sample))

    def has_measured(self, check: Check[S, Any], sample: S) -> bool:
        """Whether this check can give its verdict without the audio."""
        return not check.is_journalled(sample) or self.gateway.stored(call_of(check, sample)) is not None

    def _measure_or_blame(self, check: Check[S, M], sample: S, call: ModelCall[M], control: S | None) -> M:
        try:
            return self.measure(check, sample, call)
        except Unanswered:
            if control is None or not check.gates or not self._answers(check, control):
                raise
        try:
            return self.measure(check, sample, call)  # the server may have only just come back
        except Unanswered as error:
            raise BadOutput(str(error)) from None

    def _answers(self, check: Check[S, Any], control: S) -> bool:
        call = replace(call_of(check, control), is_control=True)
        try:
            self.gateway.run(call, lambda: check.measure(control), still_usable=lambda _: False)
        except BadOutput as error:
            return not isinstance(error, Unanswered)
        return True


def call_of(check: Check[S, M], sample: S) -> ModelCall[M]:
    return ModelCall(check.stage, check.backend_for(sample), check.inputs(sample), check.Measurement)


def stored_faults(checks: Sequence[Check[S, Any]], sample: S, steps: Sequence[Step]) -> list[Fault]:
    """Judge a published sample again under the present limits, from the measurements in its steps."""
    faults = []
    for check in checks:
        if not (check.gates and check.applies_to(sample)):
            continue
        if not check.is_journalled(sample):
            faults += check.verdict(check.measure(sample), sample).faults
        elif step := next(filter(check.made, reversed(steps)), None):
            faults += check.faults_in(step, sample)
    return faults


def missing_checks(checks: Sequence[Check[S, Any]], steps: Sequence[Step]) -> list[Check[S, Any]]:
    """The checks that only record, and have no measurement among a sample's steps."""
    measured = [step for step in steps if step.outcome != "check_error"]
    return [check for check in checks if not check.gates and not any(map(check.made, measured))]


def no_audio() -> NoReturn:
    """The `load` of a sample that is only judged again."""
    raise RuntimeError("A check's `verdict` must not load audio. Do that in its `measure`.")
