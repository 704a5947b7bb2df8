"""Screen a draft's scripts on their own. `dedup.py` then compares them with those of other drafts."""

from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.checks.base import ScriptSample
from tonewright.qc.verdict import Fault


def check_scripts(context: StageContext, draft: Draft, examples: str = "") -> Draft:
    """Run the script checks on each row and then, on what an LLM wrote, the recipe's own rules."""
    slot, recipe = draft.slot_as_imported, context.plan.part(draft.slot).recipe
    human = dict(draft.slot.given.turns()).keys() if draft.slot.given else ()
    for row, script in enumerate(draft.scripts):
        try:
            result = context.script_checker.run(ScriptSample(script, slot.language, human, examples), "script")
        except BadOutput as error:
            return draft.rejected(Fault("check_error", str(error)), row)
        draft = draft.with_steps(result.steps, row)
        if result.faults:
            return draft.rejected(result.faults[0], row)
    is_written = any(target not in human for target, _ in draft.scripts[0].turns())
    fault = recipe.screen(slot, list(draft.scripts)) if is_written else None
    return draft.rejected(fault) if fault else draft
