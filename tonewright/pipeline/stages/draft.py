"""A script on its way through the stages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.verdict import Fault
from tonewright.schemas.dialogue import Dialogue, Script, Step, Turn
from tonewright.schemas.labels import CUE_AXES
from tonewright.schemas.slot import Slot
from tonewright.schemas.step_params import EditParams
from tonewright.store.failures import FailedCall

_WRITTEN = {"role", "text", "tool_calls", "emotion", "semantic_emotion", *CUE_AXES}
_GRADING = {"grade", "rationale", "grade_verified"}
_TRIES_OF_A_CHECK = 3


class State(Enum):
    """Where a draft is. Each stage works on the states that are its own, and passes the others through."""

    UNWRITTEN = auto()  # `write` imports it or writes its script
    TO_REWORD = auto()  # `write` gives its rejected turn new words
    WRITTEN = auto()  # `screen` looks for duplicates, and `speak` gives it clips
    SPOKEN = auto()  # it becomes rows
    REJECTED = auto()  # it becomes a reject, and `retried` may give it another try
    TO_MEASURE = auto()  # it holds published `rows`, to which `speak` adds a new witness's or score's measurements
    UNCHECKED = auto()  # a checker did not answer; it is checked again, with the clips that it has


@dataclass(frozen=True)
class Rejection:
    """Why a draft failed, and what could mend it."""

    fault: Fault
    row: int = 0  # of the group
    turn: str | None = None  # the turn that new words could mend; otherwise it takes a new script
    is_final: bool = False  # nothing can: the fault lies in what a source brought


@dataclass(frozen=True)
class Draft:
    """One attempt at a `Slot`: its scripts so far, the provenance steps so far, and its state.

    A draft is immutable, and names its clips by hash, so it can travel to a cluster's worker and back.
    """

    slot: Slot
    attempt: int = 1
    rewordings: int = 0
    scripts: tuple[Script, ...] = ()  # one for each row of the group
    steps: tuple[tuple[int | None, Step], ...] = ()  # each with its row, or None for every row
    state: State = State.UNWRITTEN
    rejection: Rejection | None = None
    failed_calls: tuple[FailedCall, ...] = ()  # LLM calls that gave nothing, until a later one replaces them
    rechecks: int = 0
    spent_attempts: int = 0  # by earlier runs, or on scripts that a person removed; `qc.attempts` come on top
    rows: tuple[Dialogue, ...] = ()
    keeps_words: bool = False  # in a resplit of the speech alone, so that a pair of rows differs in nothing else

    @property
    def owner(self) -> str:
        """Names one script through all its rewordings, in the journal's claims. A source's rows have one owner."""
        if self.slot.given:
            return f"the source of {self.slot.split}"
        return f"{self.slot.split} slot {self.slot.index} attempt {self.attempt}"

    @property
    def fault(self) -> Fault | None:
        return self.rejection.fault if self.rejection else None

    @property
    def is_at_last_check(self) -> bool:
        return self.rechecks + 1 >= _TRIES_OF_A_CHECK

    @property
    def slot_as_imported(self) -> Slot:
        """The slot with its given turns as the import left them: transcribed, and with their clips."""
        if self.slot.given is None:
            return self.slot
        return replace(self.slot, given=Script(history=self.scripts[0].history, query=self.scripts[0].query))

    def with_steps(self, steps: Iterable[Step], row: int | None = None, at: int | None = None) -> Self:
        """Add steps for one row or for all, at the end or `at` an earlier place."""
        at = len(self.steps) if at is None else at
        return replace(self, steps=(*self.steps[:at], *((row, step) for step in steps), *self.steps[at:]))

    def with_failed_call(self, key: str, error: Exception) -> Self:
        return replace(self, failed_calls=(*self.failed_calls, (key, str(error))))

    def with_turn(self, row: int, target: str, turn: Turn) -> Self:
        scripts = (script.with_turns({target: turn}) if at == row else script for at, script in enumerate(self.scripts))
        return replace(self, scripts=tuple(scripts))

    def is_given(self, target: str) -> bool:
        """Whether this turn came from a source."""
        return self.slot.given is not None and target in dict(self.slot.given.turns())

    def rejected(self, fault: Fault, row: int = 0, turn: str | None = None, is_final: bool = False) -> Self:
        return replace(self, state=State.REJECTED, rejection=Rejection(fault, row, turn, is_final))

    def unchecked(self, fault: Fault) -> Self:
        """Once the tries are used up, the draft ends for this run, and the next run checks the same clips."""
        if not self.is_at_last_check:
            return replace(self, state=State.UNCHECKED, rechecks=self.rechecks + 1)
        return self.rejected(fault, is_final=True)

    def retried(self, plan: BuildPlan) -> "Draft | None":
        """The next try after a failure: the same clips again, new words for one turn, a new script, or nothing."""
        if self.state is State.UNCHECKED:
            return replace(self, state=State.WRITTEN)
        if self.rejection is None or self.rejection.is_final or self.keeps_words:
            return None
        limits = plan.spec.qc
        if self.rejection.turn and self.rewordings < limits.rewordings and not self._is_edited(self.rejection):
            return replace(self, state=State.TO_REWORD, rewordings=self.rewordings + 1, rechecks=0)
        if self.attempt >= self.spent_attempts + limits.attempts:
            return None
        slot, attempt = self.slot, self.attempt + 1
        if attempt > limits.attempts and not slot.given:  # the topic or the voice may be what fails
            slot = plan.part(slot).sampler.redrawn(slot, attempt)
        return Draft(slot, attempt, failed_calls=self.failed_calls, spent_attempts=self.spent_attempts)

    def _is_edited(self, rejection: Rejection) -> bool:
        """Whether a person wrote the rejected turn's words, which an LLM must then not reword."""
        text = dict(self.scripts[rejection.row].turns())[rejection.turn or "query"].text
        edits = (step.read(EditParams) for _, step in self.steps if step.stage == "edit")
        return any(change.after == text for edit in edits for change in edit.changes)


def unspoken(turn: Turn) -> Turn:
    """The turn as it was written, before any voice or measurement."""
    return Turn.model_validate(turn.model_dump(include=_WRITTEN | _GRADING))


def as_written(rows: Sequence[Dialogue], slot: Slot) -> Draft:
    """A published group, ready to be spoken again. Its real recordings stay, with their measurements."""
    scripts, steps = [], []
    for number, row in enumerate(rows):
        spoken = {step.target for step in row.provenance if step.stage == "tts"}
        script = Script(**{name: getattr(row, name) for name in Script.model_fields})
        scripts.append(script.with_turns({at: unspoken(turn) for at, turn in script.turns() if at in spoken}))
        steps += [(number, step) for step in row.provenance if step.is_writing or step.target not in spoken]
    rewordings = {step.params for _, step in steps if step.stage == "llm" and step.target != "script"}
    return Draft(slot, rows[0].attempt, len(rewordings), tuple(scripts), tuple(steps), State.WRITTEN)
