"""Add the measurements of a new witness or recorded score to rows that are already published."""

from dataclasses import replace
from functools import cache, partial

from tonewright.audio.signal import measure_signal
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.pipeline.stages.take import Take
from tonewright.pipeline.stages.voice_references import voice_reference
from tonewright.qc.checker import missing_checks
from tonewright.qc.checks.base import ClipSample, VoiceReference
from tonewright.schemas.dialogue import Dialogue, Step


def measure_published(context: StageContext, draft: Draft) -> Draft:
    """The rows keep their ids, words and audio."""
    return replace(draft, rows=tuple(_measured(context, row) for row in draft.rows))


def _measured(context: StageContext, row: Dialogue) -> Dialogue:
    steps = list(row.provenance)
    for target, turn in row.turns():
        checks = missing_checks(context.clip_checker.checks, [step for step in steps if step.target == target])
        if turn.sha256 is None or not checks:
            continue
        load = cache(partial(context.load_clip, turn.sha256))
        sample = ClipSample(turn.sha256, load, measure_signal(load()), row.language, turn.text, turn.emotion)
        spoken = next((step for step in reversed(steps) if (step.target, step.stage) == (target, "tts")), None)
        if spoken:
            sample = replace(sample, unmixed=_clean_take(context, sample, spoken))
            if context.plan.backends.checks.speaker in checks:
                sample = replace(sample, reference=_reference(context, sample, spoken))
        result = replace(context.clip_checker, checks=checks).run(sample, target, spoken.take if spoken else None)
        steps = [step for step in steps if step.target != target or not any(check.made(step) for check in checks)]
        steps += result.steps
        row = row.with_turns({target: turn.model_copy(update=result.turn_fields)})
    return row.model_copy(update={"provenance": steps})


def _clean_take(context: StageContext, sample: ClipSample, spoken: Step) -> ClipSample | None:
    """The take that a stored mix was made from, if `.work` still has it."""
    take = spoken.read(Take)
    if take.sha256 == sample.sha256 or not context.clips.has(take.sha256):
        return None
    return replace(sample, sha256=take.sha256, load=cache(partial(context.load_clip, take.sha256)), signal=take.signal)


def _reference(context: StageContext, sample: ClipSample, spoken: Step) -> VoiceReference | None:
    """None if the spec no longer has the model and the voice that spoke the clip."""
    engine = context.plan.backends.tts.get(spoken.generator)
    if engine is None or engine not in context.plan.in_use or engine.family != spoken.family:
        return None
    voice = next((voice for voice in engine.voices if voice.name == spoken.voice), None)
    return voice_reference(context, engine, voice, sample.language, sample.emotion) if voice else None
