"""The gate alone, on anyone's audio."""

from pathlib import Path
from typing import Any

from tonewright.backends.gateway import ModelGateway
from tonewright.config import registry
from tonewright.diagnostics.clip_list import ListedClip, read_recordings, run_over
from tonewright.qc.checker import CheckResult, ClipChecker
from tonewright.qc.gate import Fault
from tonewright.schemas.spec import Spec

_FINDINGS = ("transcript", "error_rate", "heard_emotion", "emotion_verified")


def check_manifest(manifest: Path, spec: Spec) -> list[dict[str, Any]]:
    recordings = read_recordings(manifest, spec.languages[0])
    asr, listener = registry.create("asr", spec.qc.asr), registry.create("emotion", spec.qc.emotion)

    def check(gateway: ModelGateway, recording: ListedClip) -> dict[str, Any]:
        sample, checker = recording.sample(), ClipChecker(gateway, asr, listener, spec.qc)
        found = CheckResult([sample]) if isinstance(sample, Fault) else checker.inspect(sample, recording.name)
        return {
            "audio": recording.name,
            "passed": not found.faults,
            "reasons": [fault.reason for fault in found.faults],
            **{finding: found.findings.get(finding) for finding in _FINDINGS},
            "details": [fault.detail for fault in found.faults],
        }

    return list(run_over(recordings, [backend for backend in (asr, listener) if backend], spec.limits.cost, check))
