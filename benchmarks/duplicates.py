"""CPU time to screen the wording of one more query, among 1,000, 10,000 and 100,000.

Usage: python benchmarks/duplicates.py STYLETALK/train.csv

One kind of query is a stock opening and a random walk through StyleTalk's word pairs. The other is
the stand-in LLM's, which is far more alike: one sentence frame, filled from 55 words.
"""

import csv
import random
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import loopback  # noqa: F401  (it puts the tests' support on the path)
from support.standin import sentence

from tonewright.qc.text.similarity import TextIndex

SIZES, PROBES = (1_000, 10_000, 100_000), 500
OPENINGS = ("I can't believe that", "I just found out that", "I don't know what to do,", "I'm so tired of this,")
Writer = Callable[[random.Random], str]


def walker(path: Path) -> Writer:
    with path.open(encoding="utf-8") as file:
        lines = {row[key] for row in csv.DictReader(file) for key in ("context", "curr_text", "res_text")}
    followers = defaultdict(list)
    for line in sorted(lines):
        for word, follower in pairwise(["", *re.sub(r"\b[AB] ?:", "", line).split(), ""]):
            followers[word].append(follower)

    def write(rng: random.Random) -> str:
        words = [""]
        for _ in range(rng.randint(8, 20)):
            words.append(rng.choice(followers[words[-1]]))
        return rng.choice(OPENINGS) + " ".join(words)

    return write


def milliseconds(write: Writer) -> list[float]:
    rng, held, found = random.Random(0), 0, []
    with closing(TextIndex()) as index:
        for size in SIZES:
            for number in range(held, size):
                index.add(str(number), write(rng))
            index.matches("")  # hashes what was added
            probes, started = [write(rng) for _ in range(PROBES)], time.process_time()
            for text in probes:
                if not index.matches(text):
                    index.add("probe", text)
            found.append(1000 * (time.process_time() - started) / PROBES)
            held = size + PROBES
    return found


def main() -> None:
    print(f"| CPU ms a query, among | {' | '.join(f'{size:,}' for size in SIZES)} |\n|---|---|---|---|")
    for name, write in {"Stock openings": walker(Path(sys.argv[1])), "One frame": sentence}.items():
        print(f"| {name} | {' | '.join(f'{ms:.1f}' for ms in milliseconds(write))} |", flush=True)


if __name__ == "__main__":
    main()
