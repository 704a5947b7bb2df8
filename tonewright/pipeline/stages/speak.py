"""The speak stage: each turn is spoken and checked until a take passes or the takes run out."""

from dataclasses import replace

from tonewright.errors import Unanswered
from tonewright.languages.base import UnclearReading
from tonewright.languages.registry import language_for
from tonewright.pipeline.planning.channels import channel_of, channel_seed
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.measure import measure_published
from tonewright.pipeline.stages.mix import MixPlan
from tonewright.pipeline.stages.take import TakeRunner
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.settings import Voice
from tonewright.store.failures import FailedCall
from tonewright.tts.base import Line


def speak_and_check(context: StageContext, draft: Draft) -> Draft:
    """Turns are spoken in order, and a turn that fails holds up the later ones until it is mended."""
    if draft.state is State.TO_MEASURE:
        return measure_published(context, draft)
    if draft.state is not State.WRITTEN:
        return draft
    turns = [(row, target, turn) for row, script in enumerate(draft.scripts) for target, turn in script.turns()]
    turns = [(row, target, turn) for row, target, turn in turns if turn.is_spoken and not turn.sha256]
    for row, target, turn in turns:  # all of them first, so that no clip is paid for in a script that will not do
        try:
            _spoken_text(context, draft, turn)
        except UnclearReading as error:
            return _rejected(context, draft, row, target, turn, Fault("unclear_reading", str(error)))
    for row, target, turn in turns:
        try:
            draft, fault = _speak_turn(context, draft, row, target, turn)
        except Unanswered as error:  # the clip is paid for and may well be good
            return draft.unchecked(Fault("check_error", f"{target} {turn.text!r}: {error}"))
        if fault:
            return _rejected(context, draft, row, target, turn, fault)
    return replace(draft, state=State.SPOKEN)


def _spoken_text(context: StageContext, draft: Draft, turn: Turn) -> str:
    """The turn in words. Raises UnclearReading if its language or its engine cannot tell how it is said."""
    slot = draft.slot
    text = language_for(slot.language).spoken_text(turn.text, context.plan.spec.pronunciations)
    context.plan.backends.tts[slot.tts].corrected_phonemes(Line(text, slot.language, "", None, take=1, seed=0))
    return text


def _rejected(context: StageContext, draft: Draft, row: int, target: str, turn: Turn, fault: Fault) -> Draft:
    """The turn is reworded if an LLM wrote it and the recipe allows."""
    fault = Fault(fault.reason, f"{target} {turn.text!r}: {fault.detail}")
    if draft.is_given(target):
        return draft.rejected(fault, row, is_final=True)
    may_reword = context.plan.part(draft.slot).recipe.may_reword(draft.scripts[row], target)
    return draft.rejected(fault, row, target if may_reword else None)


def _speak_turn(context: StageContext, draft: Draft, row: int, target: str, turn: Turn) -> tuple[Draft, Fault | None]:
    """The draft with the steps of every take and the measurements of the last, and that take's fault."""
    slot, spec, split = draft.slot, context.plan.spec, context.plan.splits[draft.slot.split]
    engine = context.plan.backends.tts[slot.tts]
    voice = slot.user_voices[row] if turn.role == "user" else slot.assistant_voice
    turn = _voiced(turn, voice, keep_emotion="emotion" not in split.settings.drop_labels)
    # A sound from a bank is certain to be in the clip. Nothing listens for what the engine makes of its own token.
    is_spliced = any(sound.label == turn.event for sound in split.sounds)
    token = turn.event if turn.event in engine.events and not is_spliced else None
    text = _spoken_text(context, draft, turn)
    channel = channel_of(context.plan, slot) if turn.role == "user" else None
    seeded_channel = (channel, channel_seed(context.plan, slot, draft.attempt)) if channel else None
    turn = turn.model_copy(update={"spoken_text": text, "event_verified": is_spliced or None, "channel": channel})
    failed: list[FailedCall] = []
    for take in range(1, spec.qc.takes + 1):
        seed = seed_from(slot.seed, draft.attempt, target, take)
        line = Line(text, slot.language, voice.name, turn.emotion, take, seed, token)
        mix = MixPlan.of(turn, line, split.sounds, spec.cues, seed_from(slot.seed, draft.attempt), seeded_channel)
        runner = TakeRunner(context, engine, voice, line, mix, slot.split, target, turn.text, draft.is_at_last_check)
        result = runner.run(replaces=failed)
        draft = draft.with_steps(result.steps, row)
        if not result.faults:
            break
        failed.append((runner.call.key, result.faults[0].detail))
    draft = draft.with_turn(row, target, turn.model_copy(update=result.turn_fields))
    return draft, result.faults[0] if result.faults else None


def _voiced(turn: Turn, voice: Voice, keep_emotion: bool) -> Turn:
    """The turn with its speaker. A dropped emotion is kept in `semantic_emotion`, for an engine that can render it."""
    emotions: dict[str, str | None] = {}
    if not keep_emotion:
        emotions = {"emotion": None, "semantic_emotion": turn.emotion or turn.semantic_emotion}
    elif turn.emotion is None:
        emotions = {"emotion": turn.semantic_emotion, "semantic_emotion": None}
    speaker = {"voice": voice.name, "gender": voice.gender, "age": voice.age}
    return turn.model_copy(update=speaker | emotions)
