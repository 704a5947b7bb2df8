"""Speak lines and put them through the embedded gate. Each take is kept on disk, so a stopped benchmark resumes."""

import hashlib
import json
from dataclasses import asdict, dataclass

from tonewright.audio.clip import Clip, decode
from tonewright.audio.signal import measure_signal
from tonewright.backends.gateway import ModelGateway
from tonewright.backends.hub.downloads import cache_dir
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan
from tonewright.qc.checker import Checker
from tonewright.qc.checks.base import ClipSample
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
        plan = make_plan(load_spec("demo"))
        self._checker = Checker(ModelGateway([], None, None), plan.backends.checks.clips)

    def take(self, line: Line) -> Take:
        audio = cache_dir() / "benchmarks/takes" / f"{digest(self.engine.fingerprint, asdict(line))}.flac"
        if not audio.exists():
            audio.parent.mkdir(parents=True, exist_ok=True)
            audio.write_bytes(self.engine.speak(line).clip.encode())
        clip, gate = decode(audio.read_bytes()), [check.backend.fingerprint for check in self._checker.checks]
        sha256 = hashlib.sha256(audio.read_bytes()).hexdigest()
        verdict = audio.with_name(f"{digest(gate, sha256, asdict(line))}.json")
        if not verdict.exists():
            sample = ClipSample(sha256, lambda: clip, measure_signal(clip), line.language, line.text, line.emotion)
            found = self._checker.run(sample, "line")
            findings = [found.turn_fields.get(name) for name in ("heard_emotion", "transcript")]
            verdict.write_text(json.dumps([[fault.reason for fault in found.faults], *findings]))
        return Take(line, clip, *json.loads(verdict.read_text()))
