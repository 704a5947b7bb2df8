"""A dialogue on its way through the stages, and the row that it becomes."""

from dataclasses import dataclass, replace

from tonewright.pipeline.blueprint import Blueprint
from tonewright.qc.gate import Fault
from tonewright.qc.similarity import folded
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Reject, Script, Step, Turn
from tonewright.schemas.slot import Slot
from tonewright.schemas.spec import QC

_WRITTEN = {"role", "text", "tool_calls", "emotion", "semantic_emotion", "grade", "rationale", "grade_verified"}


@dataclass(frozen=True)
class Draft:
    slot: Slot
    attempt: int = 1
    rewordings: int = 0
    script: Script | None = None
    steps: tuple[Step, ...] = ()
    fault: Fault | None = None
    failed_turn: str | None = None  # the turn that new words could mend

    @property
    def owner(self) -> str:
        """Names one script through all its rewordings."""
        return f"{self.slot.split} slot {self.slot.index} attempt {self.attempt}"

    def retried(self, limits: QC) -> "Draft | None":
        """After a fault: new words for one turn, then a new script, then nothing."""
        if self.failed_turn and self.rewordings < limits.rewordings:
            return replace(self, rewordings=self.rewordings + 1, fault=None)
        return Draft(self.slot, self.attempt + 1) if self.attempt < limits.attempts else None


def unspoken(turn: Turn) -> Turn:
    """The turn as it was written, before any voice or finding."""
    return Turn.model_validate(turn.model_dump(include=_WRITTEN))


def to_row(draft: Draft, blueprint: Blueprint) -> Dialogue:
    slot = draft.slot
    script = draft.script or Script(query=Turn(role="user", text="", emotion=slot.labels["emotion"]))
    turns = [turn for _, turn in script.turns()]
    # The id changes with the content, so a score or rating can never land on different words or audio.
    content = digest(slot.seed, draft.attempt, draft.rewordings, [(turn.text, turn.sha256) for turn in turns])
    spoken = any(step.stage == "tts" for step in draft.steps)
    row = Dialogue(
        id=f"{slot.split}-{slot.index:06d}-{content[:8]}",
        split=slot.split,
        recipe=blueprint.spec.recipe.kind,
        language=slot.language,
        topic=slot.topic,
        group=digest([folded(turn.text) for turn in turns])[:16],
        slot=slot.index,
        attempt=draft.attempt,
        provenance=list(draft.steps),
        script_fingerprint=blueprint.script_fingerprint(slot),
        speech_fingerprint=blueprint.speech_fingerprint(slot) if spoken else None,
        **dict(script),
    )
    if draft.fault is None:
        return row
    return Reject(**dict(row) | {"id": f"{row.id}-rejected"}, reason=draft.fault.reason, detail=draft.fault.detail)
