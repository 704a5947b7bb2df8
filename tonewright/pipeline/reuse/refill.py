"""Put published work back into `.work`, so that making a row again repeats none of its calls."""

import json

from tonewright.pipeline.stages.context import StageContext
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.step_params import EditParams, StepParams


def refill_journal(context: StageContext, row: Dialogue, clips: list[bytes | None]) -> None:
    """Store the row's clips, journal the results in its steps, and journal as failed the calls that were replaced."""
    for flac in filter(None, clips):
        context.clips.put(flac)
    last_takes = {step.target: step for step in row.provenance if step.stage == "tts"}
    for step in row.provenance:
        params = step.read(StepParams)
        if params.key and context.journal.get(params.key) is None:
            value = json.loads(step.params) | {"family": step.family}
            context.journal.put(step.stage, params.key, value, durable=False)
        for edit_key, edit in step.read(EditParams).journalled.items() if step.stage == "edit" else ():
            if context.journal.get(edit_key) is None:
                context.journal.put("edit", edit_key, edit, durable=False)
        is_retaken = step.stage == "tts" and step is not last_takes[step.target]
        key = params.failed_key or params.key if is_retaken else params.failed_key if step.is_writing else None
        if key and step.outcome != "passed":
            context.gateway.record_failures([(key, params.fault or step.outcome)])
