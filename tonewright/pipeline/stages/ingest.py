"""Import one row of a source: store and check its recordings, and screen the text that is still to be spoken."""

import json
from dataclasses import replace

from tonewright import __version__
from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.audio.signal import measure_signal
from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft, State
from tonewright.pipeline.stages.screen import check_scripts
from tonewright.qc.checker import CheckResult, call_of
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.verdict import Fault, outcome
from tonewright.schemas.dialogue import Dialogue, Step, Turn
from tonewright.schemas.step_params import ImportParams, StepParams
from tonewright.sources.rows import SourceRow


def ingest(context: StageContext, draft: Draft) -> Draft:
    """What a source brings is never replaced, so any fault here is final."""
    row = context.plan.splits[draft.slot.split].source_rows[draft.slot.position]
    if original := row.original:
        return _copy(context, draft, row, original)
    draft, faults = replace(draft, scripts=(row.script,), state=State.WRITTEN), []
    for target, turn in row.script.turns():
        if target not in row.recordings:
            draft = draft.with_steps([_step(row, target, [], ImportParams(text=turn.text, trusted=row.source.trusted))])
            continue
        result, params = _check_recording(context, row, target, turn)
        draft = draft.with_turn(0, target, turn.model_copy(update=result.turn_fields))
        draft = draft.with_steps([_step(row, target, result.faults, params, turn.voice), *result.steps])
        faults += [Fault(f.reason, f"{target}, {row.recordings[target].name}: {f.detail}") for f in result.faults]
    draft = draft.rejected(faults[0]) if faults else check_scripts(context, draft)
    if fault := draft.fault:
        return draft.rejected(Fault(fault.reason, f"{row.cells.place}: {fault.detail}"), is_final=True)
    return draft


def _copy(context: StageContext, draft: Draft, row: SourceRow, original: Dialogue) -> Draft:
    """Take another dataset's row as it is. Its steps say how it was made and checked, and an import step follows."""
    steps = list(original.provenance)
    earlier = {step.target: step.read(ImportParams) for step in steps if step.stage == "import"}
    synthetic = {step.target for step in steps if step.stage == "tts"}  # those steps say whose voice it is
    for target, turn in original.turns():
        params = ImportParams(text=turn.text, trusted=row.source.trusted)
        if cell := row.recordings.get(target):
            params = ImportParams(
                audio=cell.name,
                source_sha256=context.clips.put(flac := cell.read()),
                signal=measure_signal(decode(flac)).model_dump(),
                text_from=earlier[target].text_from if target in earlier else None,
                trusted=row.source.trusted,
            )
        steps.append(_step(row, target, [], params, None if target in synthetic else turn.voice))
    return replace(draft, scripts=(row.script,), state=State.WRITTEN).with_steps(steps)


def _check_recording(
    context: StageContext, row: SourceRow, target: str, turn: Turn
) -> tuple[CheckResult, ImportParams]:
    cell = row.recordings[target]
    params = ImportParams(audio=cell.name, trusted=row.source.trusted)
    if segment := cell.segment:
        params = params.model_copy(update={"audio": f"{cell.name}, {segment}"})
    if cell.is_missing:
        return CheckResult([Fault("missing_file", "there is no such file")]), params
    try:
        # Stored for a reject too, so that the next build knows which row of the source it was.
        params = params.model_copy(update={"source_sha256": cell.sha256()})
        flac = cell.clip().encode()
    except (UnreadableAudio, OSError) as error:
        return CheckResult([Fault("unreadable", str(getattr(error, "strerror", None) or error))]), params
    clip, sha256 = decode(flac), context.clips.put(flac)
    sample = ClipSample(sha256, lambda: clip, measure_signal(clip), row.language, turn.text or None, turn.emotion)
    params = params.model_copy(update={"signal": sample.signal.model_dump()})
    try:
        result = context.clip_checker.run(sample, target, forgiven=row.source.forgiven)
        if not turn.text and not result.faults:
            _transcribe(context, sample, result, target)
            params = params.model_copy(update={"text_from": "asr"})
    except BadOutput as error:
        result = CheckResult([Fault("check_error", str(error))])
    result.turn_fields.update(sha256=sha256, duration=sample.signal.duration)
    return result, params


def _transcribe(context: StageContext, sample: ClipSample, result: CheckResult, target: str) -> None:
    """Give a recording with no text the recogniser's. Nothing has checked it, so it has no error rate."""
    check = context.plan.backends.checks.words
    heard = context.clip_checker.measure(check, sample, call := call_of(check, sample))
    result.turn_fields.update(text=" ".join(heard.transcript.split()), transcript=heard.transcript)
    result.steps.append(call.step(target, "passed", heard, StepParams()))


def _step(row: SourceRow, target: str, faults: list[Fault], params: ImportParams, voice: str | None = None) -> Step:
    return Step(
        stage="import",
        target=target,
        generator=row.source.name,
        voice=voice,
        source=f"{row.source.name}, {row.cells.place}",
        licence=row.licence,
        outcome=outcome(faults),
        code_version=__version__,
        params=json.dumps(params.model_dump(exclude_defaults=True), ensure_ascii=False),
    )
