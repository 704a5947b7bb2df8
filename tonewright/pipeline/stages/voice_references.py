"""What each voice should sound like, for the speaker check.

A cloned voice's reference is its bank's recordings. Any other voice speaks one fixed, neutral line, which does not
depend on the dataset's rows or on the order in which they are made.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace

from tonewright.audio.clip import Clip, decode
from tonewright.audio.signal import measure_signal
from tonewright.backends.gateway import ModelCall
from tonewright.errors import BackendDown, BadOutput
from tonewright.languages.registry import language_for
from tonewright.pipeline.stages.context import StageContext
from tonewright.qc.checks.base import VoiceReference
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.speaker.embeddings import centroid, pack
from tonewright.qc.text.words import tokens
from tonewright.schemas.dialogue import Record
from tonewright.schemas.settings import Voice
from tonewright.schemas.spec import Thresholds
from tonewright.tts.base import Line, SpeechEngine

_TAKES = 3
_LOCKS = defaultdict[str, threading.Lock](threading.Lock)  # by journal key, so that threads share one reference


class _Spoken(Record):
    sha256: str


def voice_reference(
    context: StageContext, engine: SpeechEngine, voice: Voice, language: str, emotion: str | None
) -> VoiceReference | None:
    """The reference, from the journal if it is there. None without `qc.speaker`, or with no line in this language."""
    if (check := context.plan.backends.checks.speaker) is None:
        return None
    load: Callable[[], list[Clip]]
    if cloned := engine.references(voice.name, emotion, language):
        name = ", ".join(clip.name for clip in cloned)
        inputs, load = [name, voice.revision], lambda: [clip.load() for clip in cloned]
    elif (known := language_for(language)).wording_file:
        neutral = "neutral" if "neutral" in engine.emotions and "neutral" in (voice.emotions or ["neutral"]) else None
        line = Line(known.wording.sample, language, voice.name, neutral, take=1, seed=0)
        name = f"the reference line of '{voice.name}'"
        inputs, load = [_call(engine, voice, line).key], lambda: [_speak(context, engine, voice, line)]
    else:
        return None
    call = ModelCall(check.stage, check.backend, ["reference", *inputs], VoiceReference)
    with _LOCKS[call.key]:
        if stored := context.gateway.stored(call):
            return stored
        clips = load()  # not inside the encoder's call, where a local engine would wait for the same cores
        return context.gateway.run(
            call, lambda: VoiceReference(name=name, embedding=pack(centroid(map(check.backend.embed, clips))))
        )


def _call(engine: SpeechEngine, voice: Voice, line: Line) -> ModelCall[_Spoken]:
    return ModelCall("tts", engine, ["reference", asdict(line), voice.revision], _Spoken)


def _speak(context: StageContext, engine: SpeechEngine, voice: Voice, first: Line) -> Clip:
    def make() -> _Spoken:
        flac = engine.speak(line).clip.encode()
        if faults := signal_faults(measure_signal(decode(flac)), len(tokens(line.text, line.language)), Thresholds()):
            raise BadOutput(faults[0].detail)
        return _Spoken(sha256=context.clips.put(flac))

    for take in range(1, _TAKES + 1):
        line = replace(first, take=take, seed=take - 1)
        try:
            spoken = context.gateway.run(_call(engine, voice, line), make, lambda one: context.clips.has(one.sha256))
        except BadOutput as error:
            failure = str(error)
        else:
            return context.load_clip(spoken.sha256)
    raise BackendDown(
        f"'{engine.name}' could not speak a reference line in the voice '{voice.name}', which `qc.speaker` needs: "
        f"{failure}. Try the engine with `tonewright doctor`, or take that voice out."
    )
