"""The embedded ASR check against transformers' Whisper pipeline, on the same model. Needs torch and transformers.

Usage: python benchmarks/asr_speed.py [CLIPS] [STYLETALK.csv]

CLIPS (default 60) are Kokoro's first takes, of seven short sentences or of StyleTalk's replies. Judging them is timed.
Tonewright takes two clips at once, as in `check`; transformers takes one, on all cores. They go by turns, so that a
busy machine slows both.
"""

import hashlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from measuring import EMOTIONS
from sentences import DEVELOPMENT
from wrong_passes import styletalk_replies

from tonewright.audio.clip import Clip
from tonewright.audio.signal import measure_signal
from tonewright.backends.gateway import ModelGateway
from tonewright.config.loader import load_spec
from tonewright.languages.registry import ENGLISH
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.qc.checker import Checker
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.checks.words import word_faults
from tonewright.qc.text.words import compare_words, tokens
from tonewright.tts.base import Line

TURN = 10  # clips


def whisper_pipeline(plan: BuildPlan):
    """Gives the function from a clip to its transcript."""
    from transformers import pipeline

    model = plan.backends.checks.words.backend.identity
    recognise = pipeline("automatic-speech-recognition", model.model, revision=model.revision, device="cpu")
    options = {"language": "en", "num_beams": 1}  # its fastest way
    return lambda clip: recognise(clip.resampled(16000).samples, generate_kwargs=options)["text"]


def passes(plan: BuildPlan, clip: Clip, text: str, transcript: str) -> bool:
    limits = plan.spec.qc
    faults = signal_faults(measure_signal(clip), len(tokens(text, "en")), limits)
    return not faults and not word_faults(compare_words(text, transcript, "en"), transcript, "en", limits)


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    texts = styletalk_replies(Path(sys.argv[2])) if len(sys.argv) > 2 else DEVELOPMENT
    plan = make_plan(load_spec("demo"))
    engine = plan.backends.tts["kokoro"]
    voices = [voice for voice in engine.voices if voice.language == "en"]
    drawn = islice(zip(cycle(texts), cycle(voices), cycle(EMOTIONS)), count)
    lines = [Line(text, "en", voice.name, mood, 1, 0) for text, voice, mood in drawn]
    clips = [(engine.speak(replace(line, text=ENGLISH.spoken_text(line.text))).clip, line.text) for line in lines]
    checker = Checker(ModelGateway([], None, None), [plan.backends.checks.signal, plan.backends.checks.words])
    recognise = whisper_pipeline(plan)

    def check(clip: Clip, text: str) -> bool:
        sample = ClipSample(
            hashlib.sha256(clip.samples).hexdigest(), lambda: clip, measure_signal(clip), "en", text, None
        )
        return not checker.run(sample, "line").faults

    def ours(some: list[tuple[Clip, str]]) -> list[bool]:
        with ThreadPoolExecutor(plan.backends.checks.words.backend.concurrency) as pool:
            return list(pool.map(lambda pair: check(*pair), some))

    def theirs(some: list[tuple[Clip, str]]) -> list[bool]:
        return [passes(plan, clip, text, recognise(clip)) for clip, text in some]

    ways = {"Tonewright": ours, "transformers": theirs}
    seconds, verdicts = dict.fromkeys(ways, 0.0), {name: [] for name in ways}
    for way in ways.values():
        way(clips[:2])  # loads the model
    for at in range(0, count, TURN):
        for name, way in ways.items():
            started = time.monotonic()
            verdicts[name] += way(clips[at : at + TURN])
            seconds[name] += time.monotonic() - started

    same = sum(one == other for one, other in zip(*verdicts.values(), strict=True))
    ratio = seconds["transformers"] / seconds["Tonewright"]
    print(f"{ratio:.1f} times as fast, with the same verdict on {same} of {count} clips.\n")
    print(f"| | {' | '.join(ways)} |\n|---|---|---|")
    print(f"| Seconds a clip | {' | '.join(f'{seconds[name] / count:.2f}' for name in ways)} |")
    print(f"| Passed, of {count} | {' | '.join(str(sum(verdicts[name])) for name in ways)} |")


if __name__ == "__main__":
    main()
