"""Check a published row again from its stored measurements, under today's limits and sound banks."""

from tonewright.audio.signal import Signal
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.stages.mix import Mixed
from tonewright.pipeline.stages.take import Take
from tonewright.qc.checker import no_audio, stored_faults
from tonewright.qc.checks.base import ClipSample, ScriptSample
from tonewright.schemas.dialogue import Dialogue, Step
from tonewright.schemas.step_params import ImportParams


def still_passes(row: Dialogue, plan: BuildPlan) -> bool:
    split, checks = plan.splits[row.split], plan.backends.checks
    recording_only = [check for check in checks.clips if not check.gates]
    if any(step.outcome == "check_error" and check.made(step) for check in recording_only for step in row.provenance):
        return False  # to be measured again; everything else comes from the journal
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
        else:
            imported = last["import"].read(ImportParams)
            signal, text = Signal.model_validate(imported.signal), "" if imported.text_from else turn.text
            forgiven = split.settings.source.forgiven if split.settings.source else forgiven
        sample = ClipSample(turn.sha256, no_audio, signal, row.language, text or None, turn.emotion)
        if any(fault.reason not in forgiven for fault in stored_faults(checks.clips, sample, steps)):
            return False
        if "mix" in last and not _sounds_are_offered(last["mix"], split):
            return False
    return True


def _sounds_are_offered(mix: Step, split: SplitPlan) -> bool:
    """A sound that was taken out of its bank, perhaps for its licence, must leave the dataset too."""
    used = [(edit.source_sha256, edit.licence) for edit in mix.read(Mixed).edits if edit.source_sha256]
    return all(any((sound.sha256, sound.licence) == one for sound in split.sounds) for one in used)
