"""The rows that a finished draft becomes."""

from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.text.similarity import normalize_text
from tonewright.recipes.base import user_turn
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Reject, Script
from tonewright.schemas.slot import Slot


def to_rows(draft: Draft, plan: BuildPlan) -> list[Dialogue]:
    """The whole group, or one reject for the row that failed."""
    if draft.rejection is None:
        return [_row(draft, number, plan) for number in range(len(draft.scripts))]
    row, fault = _row(draft, draft.rejection.row, plan), draft.rejection.fault
    return [Reject(**dict(row) | {"id": f"{row.id}-rejected"}, reason=fault.reason, detail=fault.detail)]


def _row(draft: Draft, number: int, plan: BuildPlan) -> Dialogue:
    slot, split = draft.slot, plan.splits[draft.slot.split]
    scripts = draft.scripts or (Script(query=user_turn("", slot.labels)),)
    script, place = scripts[number], slot.index * split.group_size + number
    # The id changes with the content, so a score or rating can never land on different words or audio.
    content = digest(
        slot.seed, draft.attempt, draft.rewordings, [(turn.text, turn.sha256) for _, turn in script.turns()]
    )
    steps = [step for row, step in draft.steps if row in (None, number)]
    has_speech = not all(step.is_writing for step in steps)
    return Dialogue(
        id=f"{slot.split}-{place:06d}-{content[:8]}",
        split=slot.split,
        recipe=split.recipe.settings.kind,
        language=slot.language,
        topic=slot.topic,
        group=_group(slot, scripts[0]),
        slot=place,
        attempt=draft.attempt,
        replaces=slot.replaces[number] if slot.replaces else None,
        provenance=steps,
        script_fingerprint=script_fingerprint(plan, slot),
        speech_fingerprint=speech_fingerprint(plan, slot, draft.rejection is not None) if has_speech else None,
        **dict(script),
    )


def _group(slot: Slot, first: Script) -> str:
    turns = [*first.history, first.query] if slot.given else [turn for _, turn in first.turns()]
    return slot.group or digest([normalize_text(turn.text) for turn in turns])[:16]
