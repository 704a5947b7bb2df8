"""`tonewright check`: the clip checks of a build, on anyone's audio."""

from pathlib import Path
from typing import Any

from tonewright.backends.gateway import ModelGateway
from tonewright.config.checks import Checks
from tonewright.diagnostics.clip_list import ListedClip, read_recordings, run_over
from tonewright.qc.checker import Checker, CheckResult
from tonewright.qc.checks.speaker import SpeakerCheck
from tonewright.qc.verdict import Fault
from tonewright.schemas.spec import Spec

_FINDINGS = ("transcript", "error_rate", "heard_emotion", "emotion_verified")


def check_manifest(manifest: Path, spec: Spec) -> list[dict[str, Any]]:
    recordings = read_recordings(manifest, spec.languages[0])
    checks = [
        check for check in Checks(spec.qc).clips if check.stage != "witness" and not isinstance(check, SpeakerCheck)
    ]
    kinds = {settings.kind for settings in spec.qc.checks} | {"quality"}

    def check_one(gateway: ModelGateway, recording: ListedClip) -> dict[str, Any]:
        sample, checker = recording.sample(), Checker(gateway, checks)
        found = CheckResult([sample]) if isinstance(sample, Fault) else checker.run(sample, recording.name)
        added = {name: value.model_dump(mode="json") for name, value in found.measurements.items() if name in kinds}
        return {
            "audio": recording.name,
            "passed": not found.faults,
            "reasons": [fault.reason for fault in found.faults],
            **{finding: found.turn_fields.get(finding) for finding in _FINDINGS},
            "details": [fault.detail for fault in found.faults],
        } | ({"measurements": added} if added else {})

    return list(run_over(recordings, [check.backend for check in checks], spec.limits.cost, check_one))
