"""How many long lines with names and numbers pass the signal and word checks, on real Kokoro and Whisper.

Usage: python benchmarks/long_lines.py [development]
"""

import sys
from itertools import cycle

from lifelike_lines import DEVELOPMENT, FINAL
from measuring import EMOTIONS

from tonewright.audio.signal import measure_signal
from tonewright.backends.gateway import ModelGateway
from tonewright.config.loader import load_spec
from tonewright.languages.registry import ENGLISH
from tonewright.pipeline.planning.plan import make_plan
from tonewright.qc.checker import Checker
from tonewright.qc.checks.base import ClipSample
from tonewright.tts.base import Line


def main() -> None:
    texts = DEVELOPMENT if "development" in sys.argv else FINAL
    plan = make_plan(load_spec("demo"))
    engine, checks = plan.backends.tts["kokoro"], plan.backends.checks
    checker = Checker(ModelGateway([], None, None), [checks.signal, checks.words])
    voices = [voice.name for voice in engine.voices if voice.language == "en"]
    passed_at = []
    for number, (text, voice, emotion) in enumerate(zip(texts, cycle(voices), cycle(EMOTIONS))):
        for take in range(1, plan.spec.qc.takes + 1):
            clip = engine.speak(Line(ENGLISH.spoken_text(text), "en", voice, emotion, take, 0)).clip
            sample = ClipSample(f"{number} {take}", lambda clip=clip: clip, measure_signal(clip), "en", text, None)
            faults = checker.run(sample, "line").faults
            print(f"Line {number + 1}, take {take}: {faults[0].detail if faults else 'passed'}", flush=True)
            if not faults:
                passed_at.append(take)
                break
    print(f"{len(passed_at)} of {len(texts)} lines passed, {passed_at.count(1)} of them at the first take.")


if __name__ == "__main__":
    main()
