"""How often Kokoro's first take passes the embedded gate, on sentences that took no part in fitting.

Usage: python benchmarks/first_takes.py
"""

import hashlib
from collections import Counter

from tonewright.audio.clip import decode
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.inspector import Inspector, Sample
from tonewright.pipeline.spec_file import load_spec
from tonewright.qc.signal import measure_signal
from tonewright.tts.base import Line

EMOTIONS = ("neutral", "happy", "sad", "angry", "comforting", "sorry")
SENTENCES = (
    "My sister is coming to stay with us for the whole summer.",
    "They changed the locks on the building while I was away.",
    "You waited so long for that answer. What happens next?",
    "I just heard back from the school about my application.",
    "Keep the receipt, and take it back to the store on Monday.",
    "It sounds like a lot has changed for you this year.",
    "Our old car finally got sold to a man down the street.",
)
SENTENCES_A_VOICE = 2


def main() -> None:
    blueprint = Blueprint(load_spec("demo"))
    engine = blueprint.tts["kokoro"]
    inspector = Inspector(Caller([], None, None), blueprint.asr, blueprint.listener, blueprint.spec.qc)
    print("| Emotion | Clips | Words right | Emotion right | Passed |\n|---|---|---|---|---|")
    for shift, emotion in enumerate(EMOTIONS):
        counts = Counter()
        for number, voice in enumerate(engine.voices * SENTENCES_A_VOICE):
            text = SENTENCES[(number + shift) % len(SENTENCES)]
            flac = engine.speak(Line(text, "en", voice.name, emotion, take=1, seed=0)).clip.encode()
            clip = decode(flac)
            sample = Sample(
                hashlib.sha256(flac).hexdigest(), lambda c=clip: c, measure_signal(clip), "en", text, emotion
            )
            found = inspector.inspect(sample, "line")
            passed = {step.stage for step in found.steps if step.outcome == "passed"}
            counts.update(clips=1, words="asr" in passed, emotion="emotion" in passed, passed=not found.faults)
        print(f"| {emotion} | {' | '.join(str(int(count)) for count in counts.values())} |", flush=True)


if __name__ == "__main__":
    main()
