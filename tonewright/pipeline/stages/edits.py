"""Honour what a person did to `scripts.jsonl` after `--until write`: scripts deleted, and words changed."""

import filecmp
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput
from tonewright.pipeline.rows import person_step, row_id
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.screen import check_scripts
from tonewright.qc.text.screen import screen_script
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.step_params import Change, EditParams
from tonewright.store.journal import Journal

SCRIPTS, AS_WRITTEN = "scripts.jsonl", ".scripts-as-written.jsonl"  # in `.work`
_EDITABLE = ("text", "rationale", "grade")
_DELETED = Fault("deleted", f"a person deleted it from {SCRIPTS}")


def record_edits(work: Path, journal: Journal) -> None:
    """Compare the file with the copy that nobody edits, and journal each difference under its script's id."""
    path, original = work / SCRIPTS, work / AS_WRITTEN
    if not (path.exists() and original.exists()):
        return
    if filecmp.cmp(path, original, shallow=False) and not journal.has_any("edit"):
        return
    # Only hashes of the original lines are held, and only the changed rows, as the file may be very large.
    written = {row.id: hash(row.model_dump_json()) for _, row in _rows(original)}
    present, changed = set(), {}
    for place, row in _rows(path):
        if row.id not in written or row.id in present:
            raise BadInput(f"{place}: the id {row.id} is repeated or unknown. Edit or delete lines, but add none.")
        present.add(row.id)
        if hash(row.model_dump_json()) != written[row.id]:
            changed[row.id] = place, row
    for _, row in _rows(original):
        changes = _changes(row, *changed[row.id]) if row.id in changed else []
        value = EditParams(is_deleted=row.id not in present, changes=changes).model_dump(exclude_defaults=True)
        if (journal.get(key := _key(row.id, sum(step.stage == "edit" for step in row.provenance))) or {}) != value:
            journal.put("edit", key, value, durable=False)
    journal.flush()


def apply_edits(context: StageContext, draft: Draft) -> Draft:
    """Give a written draft the edits that were made to it, round after round, each as an `edit` step."""
    for rounds in count(sum(step.stage == "edit" and row in (None, 0) for row, step in draft.steps)):
        if draft.state is not State.WRITTEN or not context.has_edits:
            break
        ids = [row_id(draft, row, context.plan) for row in range(len(draft.scripts))]
        found = {(key := _key(one, rounds)): context.journal.get(key) for one in ids}
        edits = {row: EditParams.model_validate(value) for row, value in enumerate(found.values()) if value}
        entries = {key: value for key, value in found.items() if value}
        if not edits:
            break
        if any(edit.is_deleted for edit in edits.values()):
            draft = replace(draft, spent_attempts=draft.spent_attempts + 1)  # the LLM did not fail
            draft = draft.with_steps([person_step(EditParams(is_deleted=True, journalled=entries), _DELETED.reason)])
            return draft.rejected(_DELETED, is_final=draft.slot.given is not None)
        for row, edit in edits.items():
            for change in edit.changes:
                draft = _changed(draft, row, change)
        changes = [change for edit in edits.values() for change in edit.changes]
        step = person_step(EditParams(changes=changes, journalled=entries), "passed")
        draft = check_scripts(context, draft.with_steps([step]))
    return draft


def _changed(draft: Draft, row: int, change: Change) -> Draft:
    if change.target == "script":
        scripts = [*draft.scripts]
        scripts[row] = scripts[row].model_copy(update={change.field: change.after})
        return replace(draft, scripts=tuple(scripts))
    for number, script in enumerate(draft.scripts):
        for target, turn in script.turns():
            # Turns that share their words, in one row or across the group, go on sharing them.
            if (number, target) == (row, change.target) or (change.field, change.before) == ("text", turn.text):
                update = {change.field: change.after, "grade_verified": None}
                draft = draft.with_turn(number, target, turn.model_copy(update=update))
    return draft


def _changes(before: Dialogue, place: str, after: Dialogue) -> list[Change]:
    changes, restored = [], {}
    for (target, old), (_, new) in zip(before.turns(), after.turns(), strict=False):
        restored[target] = new.model_copy(update={field: getattr(old, field) for field in _EDITABLE})
        changes += [
            Change(target=target, field=field, before=getattr(old, field), after=getattr(new, field))
            for field in _EDITABLE
            if getattr(old, field) != getattr(new, field)
        ]
    if before.think != after.think:
        changes.append(Change(target="script", field="think", before=before.think, after=after.think))
    if after.with_turns(restored).model_copy(update={"think": before.think}) != before:
        raise BadInput(f"{place}: only `text`, `rationale`, `grade` and `think` can be edited. Undo the rest.")
    if any(change.field == "grade" and change.after not in (1, 2, 3, 4) for change in changes):
        raise BadInput(f"{place}: a grade is 1, 2, 3 or 4.")
    imported = [step.target for step in before.provenance if step.stage == "import"]
    if fault := screen_script(after.model_copy(update={"variant": "delivery"}), after.language, human=imported):
        raise BadInput(f"{place}: the edited script fails as {fault.reason}: {fault.detail}. Mend or delete it.")
    return changes


def _rows(path: Path) -> Iterator[tuple[str, Dialogue]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    fields: dict[str, Any] = {"topic": None, "speech_fingerprint": None} | json.loads(line)
                    yield f"{path}, line {number}", Dialogue.model_validate(fields)
            except (ValueError, TypeError) as error:
                cause = " ".join(str(error).split())[:200]
                raise BadInput(f"{path}, line {number} is not a script ({cause}). Mend or delete it.") from None


def _key(row_id: str, earlier_edits: int) -> str:
    return digest("edit", row_id, earlier_edits)
