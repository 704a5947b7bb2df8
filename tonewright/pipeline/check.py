"""The gate alone, on anyone's audio."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.errors import BackendDown, BadInput, BadOutput
from tonewright.files.table import TableRow, read_table
from tonewright.pipeline import registry
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.inspector import Inspection, Inspector, Sample
from tonewright.qc.gate import Fault
from tonewright.qc.signal import measure_signal
from tonewright.schemas.base import suggest
from tonewright.schemas.labels import EMOTIONS, canonical
from tonewright.schemas.spec import Spec

_FINDINGS = ("transcript", "error_rate", "heard_emotion", "emotion_verified")
_MAX_BYTES = 512 * 2**20


def check_manifest(manifest: Path, spec: Spec) -> list[dict[str, Any]]:
    rows = read_table(manifest, required="audio")
    claims = [_claims(manifest, row, spec.languages[0]) for row in rows]  # every row is vetted before a model loads
    asr, listener = registry.create("asr", spec.qc.asr), registry.create("emotion", spec.qc.emotion)
    backends = [backend for backend in (asr, listener) if backend]
    with (
        closing(Caller(backends, None, spec.limits.cost)) as caller,
        ThreadPoolExecutor(max(backend.concurrency for backend in backends)) as pool,
    ):
        inspector = Inspector(caller, asr, listener, spec.qc)
        try:
            return list(pool.map(lambda row, claimed: _check(inspector, manifest, row, claimed), rows, claims))
        except BaseException as error:
            caller.stop(error)
            raise (caller.stopped_by or error) from None


def _claims(manifest: Path, row: TableRow, default_language: str) -> dict[str, Any]:
    place, cells = f"{manifest}, line {row.line}", row.cells
    emotion = canonical(cells["emotion"]) if "emotion" in cells else None
    if emotion is not None and emotion not in EMOTIONS:
        raise BadInput(f"{place}: unknown emotion '{cells['emotion']}'; {suggest(emotion, EMOTIONS)}")
    language = re.split("[-_]", cells.get("language", default_language).lower())[0]
    if not re.fullmatch("[a-z]{2,3}", language):
        raise BadInput(f"{place}: '{cells['language']}' is not a language code such as en or zh.")
    return {"language": language, "emotion": emotion, "text": cells.get("text"), "transcript": cells.get("transcript")}


def _check(inspector: Inspector, manifest: Path, row: TableRow, claims: dict[str, Any]) -> dict[str, Any]:
    name = row.cells["audio"]
    path = manifest.parent / name
    try:
        data = _read(path if path.exists() else manifest.parent / name.replace("\\", "/"))
        clip = decode(data)
        sample = Sample(hashlib.sha256(data).hexdigest(), lambda: clip, measure_signal(clip), **claims)
        found = inspector.inspect(sample, name)
    except FileNotFoundError:
        found = Inspection([Fault("missing_file", f"{path} does not exist")])
    except (UnreadableAudio, OSError) as error:
        found = Inspection([Fault("unreadable", f"cannot read {path}: {error}")])
    except BadOutput as error:
        raise BackendDown(f"{manifest}, line {row.line} could not be checked: {error}.") from None
    return {
        "audio": name,
        "passed": not found.faults,
        "reasons": [fault.reason for fault in found.faults],
        **{finding: found.findings.get(finding) for finding in _FINDINGS},
        "details": [fault.detail for fault in found.faults],
    }


def _read(path: Path) -> bytes:
    if path.stat().st_size > _MAX_BYTES or not path.is_file():
        raise UnreadableAudio(f"it is not a plain file of at most {_MAX_BYTES // 2**20} MB")
    return path.read_bytes()
