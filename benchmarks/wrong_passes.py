"""How many clips that differ from their scripts pass the signal and word checks, on real Kokoro and Whisper.

Usage: python benchmarks/wrong_passes.py STYLETALK.csv

There are two sets of 60 lines: plain sentences, and StyleTalk's replies. Each line has a word of its script changed,
and the first 20 of a set are also misspoken in four ways. That makes 280 faults.
"""

import csv
import sys
from collections import Counter
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from emotion_transfer import plain_lines
from measuring import EMOTIONS
from takes import Studio, first_take, in_parallel

from tonewright.audio.clip import Clip
from tonewright.tts.base import Line

LINES, MISSPOKEN = 60, 20
NO_FAULT = "No fault"


def styletalk_replies(file: Path) -> list[str]:
    with file.open(encoding="utf-8") as rows:
        replies = dict.fromkeys(row["res_text"].strip() for row in csv.DictReader(rows))
    return [reply for reply in replies if len(reply.split()) > 2]


def changed(text: str) -> str:
    words = text.split()
    words[len(words) // 2] = "never"
    return " ".join(words)


def misspoken(studio: Studio, line: Line) -> dict[str, Clip]:
    """What a TTS does wrong. The short word is the one that a recogniser is likeliest to mend unasked."""

    def say(*words: str, take: int = 1) -> Clip:
        return studio.say(replace(line, text=" ".join(words), take=take))

    def followed_by(more: Clip) -> Clip:
        clip = studio.say(line)
        return Clip(np.concatenate([clip.samples, np.zeros(clip.rate // 5, np.float32), more.samples]), clip.rate)

    words = line.text.split()
    at = min(range(1, len(words) - 1), key=lambda index: len(words[index]))
    return {
        "The line spoken twice": followed_by(say(*words, take=2)),
        "A short sentence added": followed_by(say("That's great.")),
        "A short word dropped": say(*words[:at], *words[at + 1 :]),
        "A short word doubled": say(*words[: at + 1], *words[at:]),
    }


def main(styletalk: Path) -> None:
    studio = Studio()
    replies = list(map(first_take, styletalk_replies(styletalk), cycle(studio.english_voices), cycle(EMOTIONS)))
    numbered = [each for lines in (plain_lines(studio.english_voices), replies) for each in enumerate(lines[:LINES])]

    def verdicts(number: int, line: Line) -> dict[str, bool]:
        clip = studio.say(line)
        cases = {NO_FAULT: (clip, line.text), "A word of the script changed": (clip, changed(line.text))}
        if number < MISSPOKEN:
            cases |= {fault: (spoken, line.text) for fault, spoken in misspoken(studio, line).items()}
        return {fault: not studio.faults(*case) for fault, case in cases.items()}

    tried, passed = Counter(), Counter()
    for (_, line), found in zip(numbered, in_parallel(lambda each: verdicts(*each), numbered), strict=True):
        tried.update(list(found))
        passed.update(fault for fault in found if found[fault])
        for fault in (fault for fault in found if found[fault] and fault != NO_FAULT):
            print(f"{fault}: {line.text}")
    print("\n| Fault | Of | Passed |\n|---|---|---|")
    for fault, count in tried.items():
        print(f"| {fault} | {count} | {passed[fault]} |")
    print(f"\n{passed.total() - passed[NO_FAULT]} of {tried.total() - tried[NO_FAULT]} faults passed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
