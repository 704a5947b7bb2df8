"""The embedded ASR check against transformers' Whisper pipeline, on the same model. Needs torch and transformers.

Usage: python benchmarks/asr_speed.py [CLIPS]

CLIPS (default 60) are Kokoro's first takes. Each is judged against its script, which is timed, and
against the script with one word changed, where any pass is a wrong one. Tonewright takes two clips at once, as in
`check`; transformers takes one, on all cores. They go by turns, so that a busy machine slows both.
"""

import hashlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from measuring import EMOTIONS
from sentences import DEVELOPMENT

from tonewright.audio.clip import Clip
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.caller import Caller
from tonewright.pipeline.inspector import Inspector, Sample
from tonewright.pipeline.spec_file import load_spec
from tonewright.qc.gate import judge_signal, judge_words
from tonewright.qc.signal import measure_signal
from tonewright.qc.words import compare_words, tokens
from tonewright.tts.base import Line

TURN = 10  # clips


def whisper_pipeline(blueprint: Blueprint):
    """Gives the function from a clip to its transcript."""
    from transformers import pipeline

    model = blueprint.asr.identity
    recognise = pipeline("automatic-speech-recognition", model.model, revision=model.revision, device="cpu")
    options = {"language": "en", "num_beams": 1}  # its fastest way
    return lambda clip: recognise(clip.resampled(16000).samples, generate_kwargs=options)["text"]


def passes(blueprint: Blueprint, clip: Clip, text: str, transcript: str) -> bool:
    limits = blueprint.spec.qc
    faults = judge_signal(measure_signal(clip), len(tokens(text, "en")), limits)
    return not faults and not judge_words(compare_words(text, transcript, "en"), transcript, "en", limits)


def changed(text: str) -> str:
    words = text.split()
    words[len(words) // 2] = "never"
    return " ".join(words)


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    blueprint = Blueprint(load_spec("demo"))
    engine = blueprint.tts["kokoro"]
    voices = [voice for voice in engine.voices if voice.language == "en"]
    drawn = islice(zip(cycle(DEVELOPMENT), cycle(voices), cycle(EMOTIONS)), count)
    clips = [(engine.speak(Line(text, "en", voice.name, mood, 1, 0)).clip, text) for text, voice, mood in drawn]
    inspector = Inspector(Caller([], None, None), blueprint.asr, None, blueprint.spec.qc)
    recognise = whisper_pipeline(blueprint)

    def check(clip: Clip, text: str) -> bool:
        sample = Sample(hashlib.sha256(clip.samples).hexdigest(), lambda: clip, measure_signal(clip), "en", text, None)
        return not inspector.inspect(sample, "line").faults

    def ours(some: list[tuple[Clip, str]]) -> list[bool]:
        with ThreadPoolExecutor(blueprint.asr.concurrency) as pool:
            return list(pool.map(lambda pair: check(*pair), some))

    def theirs(some: list[tuple[Clip, str]]) -> list[bool]:
        return [passes(blueprint, clip, text, recognise(clip)) for clip, text in some]

    ways = {"Tonewright": ours, "transformers": theirs}
    seconds, verdicts = dict.fromkeys(ways, 0.0), {name: [] for name in ways}
    for way in ways.values():
        way(clips[:2])  # loads the model
    for at in range(0, count, TURN):
        for name, way in ways.items():
            started = time.monotonic()
            verdicts[name] += way(clips[at : at + TURN])
            seconds[name] += time.monotonic() - started

    print("| Check | Seconds a clip | Passed | Wrong passes |\n|---|---|---|---|")
    for name, way in ways.items():
        wrong = sum(way([(clip, changed(text)) for clip, text in clips]))
        print(f"| {name} | {seconds[name] / count:.2f} | {sum(verdicts[name])} of {count} | {wrong} |", flush=True)
    same = sum(one == other for one, other in zip(*verdicts.values(), strict=True))
    ratio = seconds["transformers"] / seconds["Tonewright"]
    print(f"\n{ratio:.1f} times as fast, with the same verdict on {same / count:.0%} of the clips.")


if __name__ == "__main__":
    main()
