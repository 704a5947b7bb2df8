"""A script on its way through the stages, and the rows that it becomes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.gate import Fault
from tonewright.qc.text.similarity import normalize_text
from tonewright.recipes.base import user_turn
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Reject, Script, Step, Turn
from tonewright.schemas.labels import CUE_AXES
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import QC

_WRITTEN = {"role", "text", "tool_calls", "emotion", "semantic_emotion", *CUE_AXES}
_GRADING = {"grade", "rationale", "grade_verified"}
_WRITING_STAGES = ("llm", "import", "judge")


@dataclass(frozen=True)
class Draft:
    slot: Slot
    attempt: int = 1
    rewordings: int = 0
    scripts: tuple[Script, ...] = ()  # one for each row of the group
    steps: tuple[tuple[int | None, Step], ...] = ()  # each with its row, or None for every row
    fault: Fault | None = None
    failed_row: int = 0
    failed_turn: str | None = None  # the turn that new words could mend
    is_final: bool = False  # the fault lies in what a source brought, which is never replaced

    @property
    def owner(self) -> str:
        """Names one script through all its rewordings. A source may repeat itself, so its rows have one owner."""
        if self.slot.given:
            return f"the source of {self.slot.split}"
        return f"{self.slot.split} slot {self.slot.index} attempt {self.attempt}"

    def with_steps(self, steps: Iterable[Step], row: int | None = None) -> "Draft":
        return replace(self, steps=(*self.steps, *((row, step) for step in steps)))

    def with_turn(self, row: int, target: str, turn: Turn) -> "Draft":
        scripts = (script.with_turns({target: turn}) if at == row else script for at, script in enumerate(self.scripts))
        return replace(self, scripts=tuple(scripts))

    def is_given(self, target: str) -> bool:
        return self.slot.given is not None and target in dict(self.slot.given.turns())

    def retried(self, limits: QC) -> "Draft | None":
        """After a fault: new words for one turn, then a new script, then nothing."""
        if self.is_final:
            return None
        if self.failed_turn and self.rewordings < limits.rewordings:
            return replace(self, rewordings=self.rewordings + 1, fault=None)
        return Draft(self.slot, self.attempt + 1) if self.attempt < limits.attempts else None


def unspoken(turn: Turn) -> Turn:
    """The turn as it was written, before any voice or finding."""
    return Turn.model_validate(turn.model_dump(include=_WRITTEN | _GRADING))


def to_rows(draft: Draft, plan: BuildPlan) -> list[Dialogue]:
    """The whole group, or one reject for the row that failed."""
    if draft.fault is None:
        return [_row(draft, number, plan) for number in range(len(draft.scripts))]
    row = _row(draft, draft.failed_row, plan)
    return [Reject(**dict(row) | {"id": f"{row.id}-rejected"}, reason=draft.fault.reason, detail=draft.fault.detail)]


def as_written(rows: Sequence[Dialogue], slot: Slot) -> Draft:
    """A published group, ready to be spoken again. Its real recordings stay, with their findings."""
    scripts, steps = [], []
    for number, row in enumerate(rows):
        spoken = {step.target for step in row.provenance if step.stage == "tts"}
        script = Script(**{name: getattr(row, name) for name in Script.model_fields})
        scripts.append(script.with_turns({at: unspoken(turn) for at, turn in script.turns() if at in spoken}))
        steps += [(number, s) for s in row.provenance if s.stage in _WRITING_STAGES or s.target not in spoken]
    rewordings = {step.params for _, step in steps if step.stage == "llm" and step.target != "script"}
    return Draft(slot, rows[0].attempt, len(rewordings), tuple(scripts), tuple(steps))


def _row(draft: Draft, number: int, plan: BuildPlan) -> Dialogue:
    slot = draft.slot
    scripts = draft.scripts or (Script(query=user_turn("", slot.labels)),)
    script, place = scripts[number], slot.index * plan.group_size(slot.split) + number
    # The id changes with the content, so a score or rating can never land on different words or audio.
    content = digest(
        slot.seed, draft.attempt, draft.rewordings, [(turn.text, turn.sha256) for _, turn in script.turns()]
    )
    steps = [step for row, step in draft.steps if row in (None, number)]
    heard = any(step.stage not in _WRITING_STAGES for step in steps)
    return Dialogue(
        id=f"{slot.split}-{place:06d}-{content[:8]}",
        split=slot.split,
        recipe=plan.spec.recipe.kind,
        language=slot.language,
        topic=slot.topic,
        group=_group(slot, scripts[0]),
        slot=place,
        attempt=draft.attempt,
        provenance=steps,
        script_fingerprint=script_fingerprint(plan, slot),
        speech_fingerprint=speech_fingerprint(plan, slot, draft.fault is not None) if heard else None,
        **dict(script),
    )


def _group(slot: Slot, first: Script) -> str:
    turns = [*first.history, first.query] if slot.given else [turn for _, turn in first.turns()]
    return slot.group or digest([normalize_text(turn.text) for turn in turns])[:16]
