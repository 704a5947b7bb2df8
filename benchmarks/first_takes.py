"""Each embedded engine's yield at the gate, and whether a speaker encoder hears each voice as one person.

Usage: python benchmarks/first_takes.py DATA [kokoro|replies|mandarin|stock|piper]...
DATA holds ravdess, emodb and kokoro-voices. Needs torch and `pip install --no-deps resemblyzer`.
"""

import sys
from collections import Counter
from pathlib import Path

from measuring import EMOTIONS
from sentences import FINAL, MANDARIN
from speakers import Spoken, speaker_tables
from takes import Studio, Take, first_take

from tonewright.tts.base import Line
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings
from tonewright.tts.piper import Piper, PiperSettings

STOCK = ["af_heart", "bf_emma", "am_michael", "bm_george"]


def first_lines(voices: list[str], emotions: list[str], each: int, language: str = "en") -> list[Line]:
    """A voice says the same sentences in every emotion."""
    sentences = MANDARIN if language == "zh" else FINAL
    return [
        first_take(sentences[(at * each + turn) % len(sentences)], voice, emotion, language)
        for turn in range(each)
        for at, voice in enumerate(voices)
        for emotion in emotions
    ]


def report(studio: Studio, lines: list[Line]) -> list[Take]:
    """Print the yield, and return the takes."""
    firsts = list(map(studio.take, lines))
    print("| Emotion | Lines | Words right | Emotion right | Passed |\n|---|---|---|---|---|")
    for emotion in dict.fromkeys(line.emotion for line in lines):
        counts = Counter()
        for take in (take for take in firsts if take.line.emotion == emotion):
            of_emotion = [fault.reason.endswith("_emotion") for fault in take.faults]
            counts.update(lines=1, words=all(of_emotion), emotion=not any(of_emotion), passed=not take.faults)
        print(f"| {emotion} | {' | '.join(str(int(count)) for count in counts.values())} |")
    return firsts


def main(data: Path, parts: list[str]) -> None:
    def kokoro(**settings) -> Studio:
        return Studio(
            Kokoro("kokoro", KokoroSettings(kind="kokoro", stock_voices=str(data / "kokoro-voices"), **settings))
        )

    offered = kokoro().engine.voices
    ours, mandarin = ([voice.name for voice in offered if voice.language == language] for language in ("en", "zh"))
    for part in parts or ["kokoro", "replies", "mandarin", "stock", "piper"]:
        print(f"\n## {part}\n")
        if part == "kokoro":
            takes = report(kokoro(), first_lines(ours, EMOTIONS, 3))
            genders = {voice.name: voice.gender for voice in offered}
            spoken = [Spoken(t.line.voice, genders[t.line.voice], t.line.emotion, t.clip) for t in takes]
            print(f"\n{speaker_tables(data, spoken)}")
        elif part == "replies":
            report(kokoro(), first_lines(ours, ["comforting", "sorry"], 1))
        elif part == "mandarin":
            report(kokoro(), first_lines(mandarin, EMOTIONS, 2, "zh"))
        elif part == "stock":
            report(kokoro(voices=STOCK), first_lines(STOCK, EMOTIONS, 3))
        elif part == "piper":
            piper = Piper("piper", PiperSettings(kind="piper"))
            report(Studio(piper), first_lines([voice.name for voice in piper.voices], ["neutral"], 4))
        else:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
