"""The gate alone, on anyone's audio."""

from pathlib import Path
from typing import Any

from tonewright.pipeline import registry
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.inspector import Inspection, Inspector
from tonewright.pipeline.recordings import ListedClip, read_recordings, run_over
from tonewright.qc.gate import Fault
from tonewright.schemas.spec import Spec

_FINDINGS = ("transcript", "error_rate", "heard_emotion", "emotion_verified")


def check_manifest(manifest: Path, spec: Spec) -> list[dict[str, Any]]:
    recordings = read_recordings(manifest, spec.languages[0])
    asr, listener = registry.create("asr", spec.qc.asr), registry.create("emotion", spec.qc.emotion)

    def check(caller: Caller, recording: ListedClip) -> dict[str, Any]:
        sample, inspector = recording.sample(), Inspector(caller, asr, listener, spec.qc)
        found = Inspection([sample]) if isinstance(sample, Fault) else inspector.inspect(sample, recording.name)
        return {
            "audio": recording.name,
            "passed": not found.faults,
            "reasons": [fault.reason for fault in found.faults],
            **{finding: found.findings.get(finding) for finding in _FINDINGS},
            "details": [fault.detail for fault in found.faults],
        }

    return list(run_over(recordings, [backend for backend in (asr, listener) if backend], spec.limits.cost, check))
