"""Bring in one row of a source: store and check its recordings, and screen the text that is still to be spoken."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from tonewright import __version__
from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.audio.signal import measure_signal
from tonewright.errors import BadOutput
from tonewright.pipeline.stages.context import StageContext
from tonewright.pipeline.stages.draft import Draft
from tonewright.qc.checker import CheckResult, Sample, outcome
from tonewright.qc.gate import Fault
from tonewright.qc.text.screen import screen_script
from tonewright.schemas.dialogue import Step, Turn
from tonewright.sources.rows import SourceRow


def import_row(context: StageContext, draft: Draft) -> Draft:
    row = context.plan.sources[draft.slot.split][draft.slot.index]
    draft = replace(draft, scripts=(row.script,))
    fault = None
    for target, turn in row.script.turns():
        if target not in row.recordings:
            draft = draft.with_steps([_step(row, target, [], {"text": turn.text})])
            continue
        found, details = _inspect(context, row, target, turn)
        draft = draft.with_turn(0, target, turn.model_copy(update=found.findings))
        draft = draft.with_steps([_step(row, target, found.faults, details, turn.voice), *found.steps])
        if found.faults and not fault:
            reason, detail = found.faults[0].reason, found.faults[0].detail
            fault = Fault(reason, f"{target}, {row.recordings[target].name}: {detail}")
    fault = fault or screen_script(draft.scripts[0], row.language, human=dict(row.script.turns()).keys())
    if fault is None:
        return draft
    return replace(draft, fault=Fault(fault.reason, f"{row.cells.place}: {fault.detail}"), is_final=True)


def _inspect(context: StageContext, row: SourceRow, target: str, turn: Turn) -> tuple[CheckResult, dict[str, Any]]:
    cell = row.recordings[target]
    details: dict[str, Any] = {"audio": cell.name}
    try:
        original = cell.read()
        flac = decode(original).encode()
    except (UnreadableAudio, OSError) as error:
        return CheckResult([Fault("unreadable", str(getattr(error, "strerror", None) or error))]), details
    clip = decode(flac)
    sample = Sample(
        context.clips.put(flac),
        lambda: clip,
        measure_signal(clip),
        row.language,
        turn.text or None,
        turn.emotion,
        forgiven=row.source.forgiven,
    )
    details |= {"source_sha256": hashlib.sha256(original).hexdigest(), "signal": sample.signal.model_dump()}
    try:
        found = context.checker.inspect(sample, target)
        if not turn.text and not found.faults:
            context.checker.take_down(sample, found, target)
            details["text_from"] = "asr"
    except BadOutput as error:
        found = CheckResult([Fault("check_error", str(error))])
    if not found.faults:
        context.checker.call_witness(sample, found, target)
    found.findings.update(sha256=sample.sha256, duration=sample.signal.duration)
    return found, details


def _step(row: SourceRow, target: str, faults: list[Fault], details: dict[str, Any], voice: str | None = None) -> Step:
    return Step(
        stage="import",
        target=target,
        generator=row.source.name,
        voice=voice,
        source=f"{row.source.name}, {row.cells.place}",
        licence=row.licence,
        outcome=outcome(faults),
        code_version=__version__,
        params=json.dumps(details | {"trusted": row.source.trust}, ensure_ascii=False),
    )
