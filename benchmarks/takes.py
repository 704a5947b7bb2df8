"""Speak lines and put them through the embedded gate. Each take is kept on disk, so a stopped benchmark resumes."""

import hashlib
import json
from dataclasses import asdict, dataclass

from tonewright.audio.clip import Clip, decode
from tonewright.hub.downloads import cache_dir
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.inspector import Sample
from tonewright.pipeline.spec_file import load_spec
from tonewright.qc.signal import measure_signal
from tonewright.schemas.base import digest
from tonewright.tts.base import Line, SpeechEngine


@dataclass(frozen=True)
class Take:
    line: Line
    clip: Clip
    faults: list[str]
    heard: str | None
    transcript: str | None


class Studio:
    def __init__(self, engine: SpeechEngine) -> None:
        self.engine = engine
        blueprint = Blueprint(load_spec("demo"))
        self._inspector = blueprint.inspector(Caller([], None, None))

    def take(self, line: Line) -> Take:
        audio = cache_dir() / "benchmarks/takes" / f"{digest(self.engine.fingerprint, asdict(line))}.flac"
        if not audio.exists():
            audio.parent.mkdir(parents=True, exist_ok=True)
            audio.write_bytes(self.engine.speak(line).clip.encode())
        clip, gate = decode(audio.read_bytes()), [self._inspector.asr.fingerprint, self._inspector.listener.fingerprint]
        sha256 = hashlib.sha256(audio.read_bytes()).hexdigest()
        verdict = audio.with_name(f"{digest(gate, sha256, asdict(line))}.json")
        if not verdict.exists():
            sample = Sample(sha256, lambda: clip, measure_signal(clip), line.language, line.text, line.emotion)
            found = self._inspector.inspect(sample, "line")
            findings = [found.findings.get(name) for name in ("heard_emotion", "transcript")]
            verdict.write_text(json.dumps([[fault.reason for fault in found.faults], *findings]))
        return Take(line, clip, *json.loads(verdict.read_text()))
