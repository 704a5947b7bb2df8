"""Bring in one row of a source: store and check its recordings, and screen the text that is still to be spoken."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from tonewright import __version__
from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.errors import BadOutput
from tonewright.pipeline.draft import Draft
from tonewright.pipeline.inspector import Inspection, Sample, outcome
from tonewright.pipeline.workshop import Workshop
from tonewright.qc.gate import Fault
from tonewright.qc.script import screen_script
from tonewright.qc.signal import measure_signal
from tonewright.schemas.dialogue import Step, Turn
from tonewright.sources.rows import SourceRow


def import_row(shop: Workshop, draft: Draft) -> Draft:
    row = shop.blueprint.sources[draft.slot.split][draft.slot.index]
    draft = replace(draft, scripts=(row.script,))
    fault = None
    for target, turn in row.script.turns():
        if target not in row.recordings:
            draft = draft.noting([_step(row, target, [], {"text": turn.text})])
            continue
        found, details = _inspect(shop, row, target, turn)
        draft = draft.with_turn(0, target, turn.model_copy(update=found.findings))
        draft = draft.noting([_step(row, target, found.faults, details, turn.voice), *found.steps])
        if found.faults and not fault:
            reason, detail = found.faults[0].reason, found.faults[0].detail
            fault = Fault(reason, f"{target}, {row.recordings[target].name}: {detail}")
    fault = fault or screen_script(draft.scripts[0], row.language, human=dict(row.script.turns()).keys())
    if fault is None:
        return draft
    return replace(draft, fault=Fault(fault.reason, f"{row.cells.place}: {fault.detail}"), is_final=True)


def _inspect(shop: Workshop, row: SourceRow, target: str, turn: Turn) -> tuple[Inspection, dict[str, Any]]:
    cell = row.recordings[target]
    details: dict[str, Any] = {"audio": cell.name}
    try:
        original = cell.read()
        flac = decode(original).encode()
    except (UnreadableAudio, OSError) as error:
        return Inspection([Fault("unreadable", str(getattr(error, "strerror", None) or error))]), details
    clip = decode(flac)
    sample = Sample(
        shop.clips.put(flac),
        lambda: clip,
        measure_signal(clip),
        row.language,
        turn.text or None,
        turn.emotion,
        forgiven=row.source.forgiven,
    )
    details |= {"source_sha256": hashlib.sha256(original).hexdigest(), "signal": sample.signal.model_dump()}
    try:
        found = shop.inspector.inspect(sample, target)
        if not turn.text and not found.faults:
            shop.inspector.take_down(sample, found, target)
            details["text_from"] = "asr"
    except BadOutput as error:
        found = Inspection([Fault("check_error", str(error))])
    if not found.faults:
        shop.inspector.call_witness(sample, found, target)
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
