"""Add the measurements of a new witness or recorded score to rows that are already published."""

from dataclasses import replace
from functools import cache, partial

from tonewright.audio.signal import measure_signal
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.checker import missing_checks
from tonewright.qc.checks.base import ClipSample
from tonewright.schemas.dialogue import Dialogue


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
        take = next((step.take for step in reversed(steps) if (step.target, step.stage) == (target, "tts")), None)
        result = replace(context.clip_checker, checks=checks).run(sample, target, take)
        steps = [step for step in steps if step.target != target or not any(check.made(step) for check in checks)]
        steps += result.steps
        row = row.with_turns({target: turn.model_copy(update=result.turn_fields)})
    return row.model_copy(update={"provenance": steps})
