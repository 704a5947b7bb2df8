"""The tiny requests that `doctor` sends. Each returns a sentence on what came back, or raises."""

import tempfile
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from tonewright.audio.clip import Clip
from tonewright.audio.signal import measure_signal
from tonewright.languages.registry import LANGUAGES, wording_for
from tonewright.llm.base import LanguageModel, Request
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.base import Listener
from tonewright.qc.gate import judge_signal, judge_words
from tonewright.qc.text.words import compare_words, tokens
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


class Greeting(BaseModel):
    greeting: str


@dataclass(frozen=True)
class Spoken:
    line: Line
    clip: Clip

    @property
    def summary(self) -> str:
        emotion = f", {self.line.emotion}," if self.line.emotion else ""
        return f"'{self.line.voice}' spoke{emotion} for {self.clip.duration:.1f} s at {self.clip.rate} Hz"


def ask(llm: LanguageModel) -> str:
    message = {"role": "user", "content": 'Greet me in a few words, as json such as {"greeting": "Hello!"}'}
    answer = llm.complete(Request([message], Greeting, seed=0))
    return f"Gave valid JSON: {answer.reply['greeting'][:60]!r}."


def lines_for(engine: SpeechEngine, plan: BuildPlan) -> list[Line]:
    """One a language, in a voice that a split uses, and with an emotion, as that is when instructions leak."""
    voices = [voice for samplers in plan.samplers.values() for voice in samplers.voices.get(engine.name, [])]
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
    if faults := judge_signal(measure_signal(spoken.clip), len(tokens(line.text, line.language)), limits):
        raise ProbeFailed(_complaint(spoken, faults[0].reason, faults[0].detail))
    keep.append(spoken)
    return f"{spoken.summary}, but no recogniser checked the words."


def misread(spoken: Spoken, transcript: str, limits: Thresholds) -> str | None:
    found = compare_words(spoken.line.text, transcript, spoken.line.language)
    lenient = limits.model_copy(update={"max_error_rate": _SLIPS, "allowed_errors": 0})
    faults = judge_words(found, transcript, spoken.line.language, lenient)
    return _complaint(spoken, faults[0].reason, faults[0].detail) if faults else None


def listen(listener: Listener, spoken: Spoken | None) -> str:
    """One clip says nothing of accuracy, so any answer will do."""
    heard = listener.listen(spoken.clip if spoken else hum())
    meant = f" in speech meant as {spoken.line.emotion}" if spoken and spoken.line.emotion else ""
    return f"Heard {heard.emotion or 'no emotion'}{meant}. Knows {', '.join(heard.scores)}."


def hum() -> Clip:
    return Clip((0.2 * np.sin(np.arange(16000) * 0.08)).astype(np.float32), 16000)


def _complaint(spoken: Spoken, reason: str, detail: str) -> str:
    with tempfile.NamedTemporaryFile(prefix="tonewright-", suffix=".wav", delete=False) as file:
        file.write(spoken.clip.encode("WAV"))
    remedy = _REMEDIES.get(reason, "Check the voice and the server's log.")
    return f"{spoken.summary}, but {spoken.line.text!r} fails as {reason}: {detail}. {remedy} The clip is {file.name}"
