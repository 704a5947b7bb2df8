"""The rows that a finished draft becomes."""

from tonewright import __version__
from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.text.similarity import normalize_text
from tonewright.qc.verdict import Fault
from tonewright.recipes.base import user_turn
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Reject, Script, Step
from tonewright.schemas.slot import Slot
from tonewright.schemas.step_params import EditParams


def to_rows(draft: Draft, plan: BuildPlan) -> list[Dialogue]:
    """The whole group, or one reject for the row that failed."""
    if draft.rows:
        return list(draft.rows)
    if draft.rejection is None:
        return [_row(draft, number, plan) for number in range(len(draft.scripts))]
    row, fault = _row(draft, draft.rejection.row, plan), draft.rejection.fault
    reject = Reject(**dict(row), reason=fault.reason, detail=fault.detail)
    return [reject if reject.is_dropped else reject.model_copy(update={"id": f"{row.id}-rejected"})]


def row_id(draft: Draft, number: int, plan: BuildPlan) -> str:
    """It changes with the content, so that a score or rating can never land on different words or audio."""
    slot, turns = draft.slot, [(turn.text, turn.sha256) for _, turn in _scripts(draft)[number].turns()]
    content = digest(slot.seed, draft.attempt, draft.rewordings, turns)
    return f"{slot.split}-{plan.part(slot).row_slots(slot.index)[0] + number:06d}-{content[:8]}"


def drop_step(fault: Fault) -> Step:
    """The last step of a row that the user dropped."""
    return person_step(EditParams(fault=fault.reason), "dropped")


def person_step(params: EditParams, outcome: str) -> Step:
    stored = params.model_dump_json(exclude_defaults=True)
    return Step(
        stage="edit", target="script", generator="person", outcome=outcome, code_version=__version__, params=stored
    )


def _scripts(draft: Draft) -> tuple[Script, ...]:
    return draft.scripts or (Script(query=user_turn("", draft.slot.labels)),)


def _row(draft: Draft, number: int, plan: BuildPlan) -> Dialogue:
    slot, part = draft.slot, plan.part(draft.slot)
    scripts = _scripts(draft)
    steps = [step for row, step in draft.steps if row in (None, number)]
    has_speech = not all(step.is_writing for step in steps)
    original = plan.splits[slot.split].source_rows[slot.position].original if slot.given else None
    return Dialogue(
        id=row_id(draft, number, plan),
        split=slot.split,
        recipe=original.recipe if original else part.kind,
        language=slot.language,
        topic=slot.topic,
        group=_group(slot, scripts[0]),
        slot=part.row_slots(slot.index)[0] + number,
        attempt=draft.attempt,
        replaces=slot.replaces[number] if slot.replaces else None,
        provenance=steps,
        script_fingerprint=script_fingerprint(plan, slot),
        speech_fingerprint=speech_fingerprint(plan, slot, draft.rejection is not None) if has_speech else None,
        **dict(scripts[number]),
    )


def _group(slot: Slot, first: Script) -> str:
    turns = [*first.history, first.query] if slot.given else [turn for _, turn in first.turns()]
    return slot.group or digest([normalize_text(turn.text) for turn in turns])[:16]
