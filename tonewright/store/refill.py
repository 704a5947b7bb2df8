"""Put the calls behind a published row back into the journal, so that making the row again repeats none of them."""

import json
from pathlib import Path

from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.step_params import EditParams, StepParams
from tonewright.store.failures import note_replaced
from tonewright.store.journal import Journal


def refill_journal(journal: Journal, row: Dialogue) -> None:
    """Journal the results in a row's steps, and journal as failed the calls that were replaced."""
    last_takes = {step.target: step for step in row.provenance if step.stage == "tts"}
    for step in row.provenance:
        params = step.read(StepParams)
        if params.key and journal.get(params.key) is None:
            journal.put(step.stage, params.key, json.loads(step.params) | {"family": step.family}, durable=False)
        for edit_key, edit in step.read(EditParams).journalled.items() if step.stage == "edit" else ():
            if journal.get(edit_key) is None:
                journal.put("edit", edit_key, edit, durable=False)
        is_retaken = step.stage == "tts" and step is not last_takes[step.target]
        key = params.failed_key or params.key if is_retaken else params.failed_key if step.is_writing else None
        if key and step.outcome != "passed":
            note_replaced(journal, [(key, params.fault or step.outcome)])


def note_journalled(journal: Journal, shard: Path) -> None:
    """The journal has all that this shard's rows could give it."""
    journal.put("refilled", digest("refilled", shard.name), {}, durable=False)


def is_journalled(journal: Journal, shard: Path) -> bool:
    return journal.get(digest("refilled", shard.name)) is not None
