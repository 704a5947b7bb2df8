"""Whether the spec would make a published row again: the same generators and prompts, and a pass under its limits."""

from enum import Enum, auto

from tonewright.audio.signal import Signal
from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.languages.forms import pronunciations_in
from tonewright.pipeline.planning.fingerprints import script_fingerprint, speech_fingerprint
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.stages.mix import Mixed
from tonewright.pipeline.stages.take import Take
from tonewright.qc.checker import missing_checks, no_audio, stored_faults
from tonewright.qc.checks.base import ClipSample, ScriptSample
from tonewright.schemas.dialogue import Dialogue, Reject, Step
from tonewright.schemas.slot import Slot
from tonewright.schemas.step_params import ImportParams, StepParams, WordParams


class Match(Enum):
    """How much of a published row the spec would make again."""

    NONE = auto()
    SCRIPT = auto()
    WHOLE = auto()


def match_with_spec(rows: list[Dialogue], slot: Slot, plan: BuildPlan) -> Match:
    first = rows[0]
    steps = [step for row in rows for step in row.provenance if len(step.revision or "") == 40]
    # An unpinned model is recorded by its commit, which may have moved on.
    outdated = {step.stage for step in steps if is_outdated(step.model, step.read(StepParams).commits)}
    if outdated & {"llm", "judge"} or first.script_fingerprint != script_fingerprint(plan, slot):
        return Match.NONE
    # A check that only records may be missing, as any build adds it.
    speech = (speech_fingerprint(plan, slot, gating_only) for gating_only in (False, True))
    if outdated or (first.speech_fingerprint is not None and first.speech_fingerprint not in speech):
        return Match.SCRIPT
    return Match.WHOLE if isinstance(first, Reject) or all(_still_passes(row, plan) for row in rows) else Match.SCRIPT


def lacks_measurements(row: Dialogue, plan: BuildPlan) -> bool:
    """Whether a witness or a recorded score has yet to measure one of the row's clips."""
    checks = [check for check in plan.backends.checks.clips if not check.gates]
    clips = (target for target, turn in row.turns() if checks and turn.sha256)
    return any(missing_checks(checks, [step for step in row.provenance if step.target == target]) for target in clips)


def _still_passes(row: Dialogue, plan: BuildPlan) -> bool:
    split, checks = plan.splits[row.split], plan.backends.checks
    added = [check for check in checks.scripts if check in checks.added]
    if stored_faults(added, ScriptSample(row, row.language), row.provenance):
        return False
    for target, turn in row.turns():
        if turn.sha256 is None:
            continue
        steps = [step for step in row.provenance if step.target == target]
        last, forgiven = {step.stage: step for step in steps}, frozenset[str]()
        if "tts" in last:
            signal, text = last["tts"].read(Take).signal, turn.text
            taught = last["asr"].read(WordParams).pronunciations if "asr" in last else {}
            if taught != pronunciations_in(turn.text, plan.spec.pronunciations):
                return False
        else:
            imported = last["import"].read(ImportParams)
            signal, text = Signal.model_validate(imported.signal), "" if imported.text_from else turn.text
            forgiven = split.settings.source.forgiven if split.settings.source else forgiven
        sample = ClipSample(turn.sha256, no_audio, signal, row.language, text or None, turn.emotion)
        if any(fault.reason not in forgiven for fault in stored_faults(checks.clips, sample, steps)):
            return False
        if any(check.gates and not any(map(check.made, steps)) for check in checks.scores):
            return False
        if "mix" in last and not _sounds_are_offered(last["mix"], split):
            return False
    return True


def _sounds_are_offered(mix: Step, split: SplitPlan) -> bool:
    """A sound that was taken out of its bank, perhaps for its licence, must leave the dataset too."""
    used = [(edit.source_sha256, edit.licence) for edit in mix.read(Mixed).edits if edit.source_sha256]
    return all(any((sound.sha256, sound.licence) == one for sound in split.sounds) for one in used)
