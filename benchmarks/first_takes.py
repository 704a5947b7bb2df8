"""Each embedded engine's yield at the gate, and what an outside listener and a speaker encoder hear in its clips.

Usage: python benchmarks/first_takes.py DATA [kokoro|replies|mandarin|stock|piper|retakes]...
DATA holds ravdess, emodb and kokoro-voices. Needs torch, transformers and `pip install --no-deps resemblyzer`.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from measuring import EMOTIONS, recall_table
from outside_listener import OutsideListener
from sentences import FINAL, MANDARIN
from speakers import Spoken, speaker_tables
from takes import Studio, Take

from tonewright.tts.base import Line
from tonewright.tts.kokoro.engine import Kokoro, KokoroSettings
from tonewright.tts.piper import Piper, PiperSettings

STOCK = ["af_heart", "bf_emma", "am_michael", "bm_george"]
RETAKES = (2, 3)


def first_lines(voices: list[str], emotions: list[str], each: int, language: str = "en") -> list[Line]:
    """A voice says the same sentences in every emotion."""
    sentences = MANDARIN if language == "zh" else FINAL
    return [
        Line(sentences[(at * each + turn) % len(sentences)], language, voice, emotion, take=1, seed=0)
        for turn in range(each)
        for at, voice in enumerate(voices)
        for emotion in emotions
    ]


def report(studio: Studio, lines: list[Line], listener: OutsideListener) -> list[Take]:
    """Prints the yield and the outside listener's recall, and gives the first takes."""
    firsts = list(map(studio.take, lines))
    print("| Emotion | Lines | Words right | Emotion right | Passed |\n|---|---|---|---|---|")
    for emotion in dict.fromkeys(line.emotion for line in lines):
        counts = Counter()
        for take in (take for take in firsts if take.line.emotion == emotion):
            of_emotion = [fault.endswith("_emotion") for fault in take.faults]
            counts.update(lines=1, words=all(of_emotion), emotion=not any(of_emotion), passed=not take.faults)
        print(f"| {emotion} | {' | '.join(str(int(count)) for count in counts.values())} |")

    accepted = [take for take in firsts if not take.faults]
    heard = listener.hear([take.clip for take in accepted])
    asked, voices = [take.line.emotion for take in accepted], [take.line.voice for take in accepted]
    print("\nThe outside listener on the accepted clips\n")
    if set(asked) <= set(EMOTIONS):
        print(recall_table(asked, heard, voices))
        hits = Counter(voice for voice, one, other in zip(voices, asked, heard, strict=True) if one == other)
        print(", ".join(f"{voice} {hits[voice]}/{count}" for voice, count in Counter(voices).items()))
    else:  # it knows neither delivery of the replies
        for (emotion, guess), count in sorted(Counter(zip(asked, heard, strict=True)).items()):
            print(f"{emotion} heard as {guess}: {count}")
    return firsts


def main(data: Path, parts: list[str]) -> None:
    def kokoro(**settings) -> Studio:
        return Studio(
            Kokoro("kokoro", KokoroSettings(kind="kokoro", stock_voices=str(data / "kokoro-voices"), **settings))
        )

    listener, offered = OutsideListener(data), kokoro().engine.voices
    ours, mandarin = ([voice.name for voice in offered if voice.language == language] for language in ("en", "zh"))
    for part in parts or ["kokoro", "replies", "mandarin", "stock", "piper", "retakes"]:
        print(f"\n## {part}\n")
        if part == "kokoro":
            takes = report(kokoro(), first_lines(ours, EMOTIONS, 3), listener)
            genders = {voice.name: voice.gender for voice in offered}
            spoken = [Spoken(t.line.voice, genders[t.line.voice], t.line.emotion, t.clip) for t in takes]
            print(f"\n{speaker_tables(data, spoken)}")
        elif part == "replies":
            report(kokoro(), first_lines(ours, ["comforting", "sorry"], 1), listener)
        elif part == "mandarin":
            report(kokoro(), first_lines(mandarin, EMOTIONS, 2, "zh"), listener)
        elif part == "stock":
            report(kokoro(voices=STOCK), first_lines(STOCK, EMOTIONS, 3), listener)
        elif part == "piper":
            piper = Piper("piper", PiperSettings(kind="piper"))
            report(Studio(piper), first_lines([voice.name for voice in piper.voices], ["neutral"], 4), listener)
        elif part == "retakes":
            studio = kokoro()
            failed = [line for line in first_lines(ours, EMOTIONS, 3) if studio.take(line).faults]
            rescued = sum(any(not studio.take(replace(line, take=n)).faults for n in RETAKES) for line in failed)
            print(f"Takes 2 and 3 rescued {rescued} of {len(failed)} lines")
        else:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
