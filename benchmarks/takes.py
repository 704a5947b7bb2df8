"""Speak lines and put them through the embedded gate. Clips and measurements stay on disk, so a benchmark resumes."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache

import joblib

from tonewright.audio.clip import Clip, decode
from tonewright.audio.signal import measure_signal
from tonewright.backends.gateway import ModelGateway
from tonewright.backends.hub.downloads import cache_dir
from tonewright.config.loader import load_spec
from tonewright.languages.registry import language_for
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.qc.checker import Checker
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.verdict import Fault
from tonewright.schemas.base import digest, seed_from
from tonewright.store.journal import Journal
from tonewright.tts.base import Line, SpeechEngine
from tonewright.tts.kokoro.deliveries import draw_delivery
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings

FOLDER = cache_dir() / "benchmarks/takes"


@dataclass(frozen=True)
class Take:
    """One clip, and what the gate found wrong with it."""

    line: Line
    clip: Clip
    faults: list[Fault]


@cache
def default_plan() -> BuildPlan:
    return make_plan(load_spec("demo"))


def in_parallel(work: Callable, items: Iterable) -> list:
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return list(pool.map(work, items))


def first_take(text: str, voice: str, emotion: str, language: str = "en") -> Line:
    """A line with a seed of its own, as in a build. Its text is as written."""
    return Line(text, language, voice, emotion, take=1, seed=seed_from(text, voice, emotion))


class Studio:
    """An engine, by default Kokoro on one core a line, and the default gate."""

    def __init__(self, engine: SpeechEngine | None = None) -> None:
        self.engine = engine or Kokoro("kokoro", KokoroSettings(kind="kokoro", threads=1))
        self.english_voices = [voice.name for voice in self.engine.voices if voice.language == "en"]
        gateway = ModelGateway([], Journal(FOLDER, own_index=True), None)
        self._checker = Checker(gateway, default_plan().backends.checks.clips)

    def say(self, line: Line) -> Clip:
        line = replace(line, text=language_for(line.language).spoken_text(line.text))
        file = FOLDER / f"{digest(self.engine.fingerprint, asdict(line), asdict(draw_delivery(line)))}.flac"
        if not file.exists():
            file.write_bytes(self.engine.speak(line).clip.encode())
        return decode(file.read_bytes())

    def faults(self, clip: Clip, text: str, emotion: str | None = None, language: str = "en") -> list[Fault]:
        """With no emotion, only the signal and the words are checked."""
        sha256 = hashlib.sha256(clip.samples).hexdigest()
        sample = ClipSample(sha256, lambda: clip, measure_signal(clip), language, text, emotion)
        checks = [check for check in self._checker.checks if emotion or check.stage != "emotion"]
        return replace(self._checker, checks=checks).run(sample, "line").faults

    def take(self, line: Line) -> Take:
        clip = self.say(line)
        return Take(line, clip, self.faults(clip, line.text, line.emotion, line.language))

    def until_passed(self, line: Line) -> list[Take]:
        """The takes that a build would make: up to the first that passes, or as many as it allows."""
        takes = [self.take(line)]
        while takes[-1].faults and len(takes) < default_plan().spec.qc.takes:
            number = len(takes) + 1
            takes.append(self.take(replace(line, take=number, seed=seed_from(line.seed, number))))
        return takes
