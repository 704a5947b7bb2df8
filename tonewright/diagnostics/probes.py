"""The tiny requests that `doctor` sends. Each returns a sentence on what came back, or raises."""

import hashlib
import tempfile
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from tonewright.audio.clip import Clip
from tonewright.audio.signal import measure_signal
from tonewright.languages.registry import LANGUAGES, wording_for
from tonewright.llm.base import LanguageModel, Request
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.checks.base import ClipCheck, ClipSample, ScriptCheck, ScriptSample
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.checks.words import word_faults
from tonewright.qc.text.words import compare_words, tokens
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.spec import Thresholds
from tonewright.tts.base import Line, SpeechEngine

_SLIPS = 0.25  # any recogniser slips on a word now and then; broken speech loses most of them
_PACE = "Check that the server states its true sample rate, and that no speed is set."
_REMEDIES = {
    "too_fast": _PACE,
    "too_slow": _PACE,
    "inserted_words": "It may be reading its instruction aloud: check that `model` names what the server runs.",
    "dropped_words": "Check the server's limit on length, and that the voice speaks this language.",
    "error_rate": "Check the voice's language, the server's sample rate and the versions of its libraries.",
}


class ProbeFailed(Exception):
    """The back end answered, but a build would fail on such answers."""


class _Greeting(BaseModel):
    greeting: str


@dataclass(frozen=True)
class Spoken:
    """A test line, and what a TTS made of it."""

    line: Line
    clip: Clip

    @property
    def summary(self) -> str:
        emotion = f", {self.line.emotion}," if self.line.emotion else ""
        return f"'{self.line.voice}' spoke{emotion} for {self.clip.duration:.1f} s at {self.clip.rate} Hz"


def ask(llm: LanguageModel) -> str:
    message = {"role": "user", "content": 'Greet me in a few words, as json such as {"greeting": "Hello!"}'}
    answer = llm.complete(Request([message], _Greeting, seed=0))
    return f"Gave valid JSON: {answer.reply['greeting'][:60]!r}."


def lines_for(engine: SpeechEngine, plan: BuildPlan) -> list[Line]:
    """One a language, in a voice that a split uses, and with an emotion, as that is when instructions leak."""
    voices = [voice for split in plan.splits.values() for voice in split.sampler.voices.get(engine.name, [])]
    spoken = [language.code for language in LANGUAGES if language.wording_file and engine.speaks(language.code)]
    lines = []
    for language in [language for language in spoken if language in plan.spec.languages] or spoken[:1]:
        if voice := next((v for v in [*voices, *engine.voices] if v.language in (None, language)), None):
            asked = sorted(plan.spec.labels.emotion, key=lambda name: name == "neutral")
            emotion = next((e for e in asked if e in engine.emotions and e in (voice.emotions or [e])), None)
            lines.append(Line(wording_for(language).sample, language, voice.name, emotion, take=1, seed=0))
    return lines


def speak(engine: SpeechEngine, line: Line, limits: Thresholds, keep: list[Spoken]) -> str:
    spoken = Spoken(line, engine.speak(line).clip)
    if faults := signal_faults(measure_signal(spoken.clip), len(tokens(line.text, line.language)), limits):
        raise ProbeFailed(_complaint(spoken, faults[0].reason, faults[0].detail))
    keep.append(spoken)
    return f"{spoken.summary}, but no recogniser checked the words."


def misread(spoken: Spoken, transcript: str, limits: Thresholds) -> str | None:
    found = compare_words(spoken.line.text, transcript, spoken.line.language)
    lenient = limits.model_copy(update={"max_error_rate": _SLIPS, "allowed_errors": 0})
    faults = word_faults(found, transcript, spoken.line.language, lenient)
    return _complaint(spoken, faults[0].reason, faults[0].detail) if faults else None


def measure(check: ClipCheck[Any], spoken: Spoken | None) -> str:
    """One clip says nothing of accuracy, so any measurement will do."""
    clip, line = (spoken.clip, spoken.line) if spoken else (test_tone(), Line("", "en", "", None, 1, 0))
    sha256 = hashlib.sha256(clip.encode()).hexdigest()
    sample = ClipSample(sha256, lambda: clip, measure_signal(clip), line.language, line.text or None, line.emotion)
    return check.describe(check.measure(sample), sample)


def measure_script(check: ScriptCheck[Any], language: str) -> str:
    sample = ScriptSample(Script(query=Turn(role="user", text=wording_for(language).sample)), language)
    return check.describe(check.measure(sample), sample)


def test_tone() -> Clip:
    return Clip((0.2 * np.sin(np.arange(16000) * 0.08)).astype(np.float32), 16000)


def _complaint(spoken: Spoken, reason: str, detail: str) -> str:
    with tempfile.NamedTemporaryFile(prefix="tonewright-", suffix=".wav", delete=False) as file:
        file.write(spoken.clip.encode("WAV"))
    remedy = _REMEDIES.get(reason, "Check the voice and the server's log.")
    return f"{spoken.summary}, but {spoken.line.text!r} fails as {reason}: {detail}. {remedy} The clip is {file.name}"
