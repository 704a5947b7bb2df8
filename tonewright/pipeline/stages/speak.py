"""The speaking stage: each turn is spoken and inspected until a take passes or the takes run out."""

from dataclasses import replace

from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.pipeline.stages.mix import Mixing
from tonewright.pipeline.stages.take import TakeRunner
from tonewright.qc.gate import Fault
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.settings import Voice
from tonewright.tts.base import Line


def speak_batch(context: StageContext, drafts: list[Draft]) -> list[Draft]:
    return context.each(_speak, drafts)


def _speak(context: StageContext, draft: Draft) -> Draft:
    if draft.fault:
        return draft
    for row, script in enumerate(draft.scripts):
        for target, turn in script.turns():
            if turn.sha256 or not turn.is_spoken:
                continue
            draft = _record(context, draft, row, target, turn)
            if draft.fault:  # the later turns wait until this one is mended
                is_given = draft.is_given(target)
                mendable = not is_given and context.plan.recipe.may_reword(script, target)
                fault = Fault(draft.fault.reason, f"{target} {turn.text!r}: {draft.fault.detail}")
                return replace(
                    draft, fault=fault, failed_row=row, failed_turn=target if mendable else None, is_final=is_given
                )
    return draft


def _record(context: StageContext, draft: Draft, row: int, target: str, turn: Turn) -> Draft:
    """The turn gets its last take's findings, and the draft that take's fault. Every take leaves steps."""
    slot, plan = draft.slot, context.plan
    engine, sounds = plan.tts[slot.tts], plan.sounds[slot.split]
    voice = slot.user_voices[row] if turn.role == "user" else slot.assistant_voice
    turn = _voiced(turn, voice, keep_emotion="emotion" not in plan.spec.splits[slot.split].drop_labels)
    # A spliced recording is certain to be there, which a token's effect is not.
    token = turn.event if turn.event in engine.events and all(sound.label != turn.event for sound in sounds) else None
    recordings = []
    for take in range(1, plan.spec.qc.takes + 1):
        line = Line(
            turn.text,
            slot.language,
            voice.name,
            turn.emotion,
            take,
            seed_from(slot.seed, draft.attempt, target, take),
            token,
        )
        mixing = Mixing.planned(turn, line, sounds, plan.spec.cues, seed_from(slot.seed, draft.attempt))
        recordings.append(TakeRunner(context, engine, voice, line, mixing, target))
    for number, recording in enumerate(recordings, 1):
        found = recording.run(later=recordings[number:])
        draft = draft.with_steps(found.steps, row)
        if not found.faults:
            break
    draft = draft.with_turn(row, target, turn.model_copy(update=found.findings))
    return replace(draft, fault=found.faults[0] if found.faults else None)


def _voiced(turn: Turn, voice: Voice, keep_emotion: bool) -> Turn:
    """A dropped emotion waits in `semantic_emotion` for an engine that can carry it."""
    emotions: dict[str, str | None] = {}
    if not keep_emotion:
        emotions = {"emotion": None, "semantic_emotion": turn.emotion or turn.semantic_emotion}
    elif turn.emotion is None:
        emotions = {"emotion": turn.semantic_emotion, "semantic_emotion": None}
    speaker = {"voice": voice.name, "gender": voice.gender, "age": voice.age}
    return turn.model_copy(update={"spoken_text": turn.text} | speaker | emotions)
