"""How many long lines with names and numbers pass the whole gate within their takes, on the embedded models.

Usage: python benchmarks/long_lines.py [development]
"""

import sys
from itertools import cycle

from lifelike_lines import DEVELOPMENT, FINAL
from measuring import EMOTIONS
from takes import Studio, first_take, in_parallel


def main() -> None:
    studio, texts = Studio(), DEVELOPMENT if "development" in sys.argv else FINAL
    lines = in_parallel(studio.until_passed, map(first_take, texts, cycle(studio.english_voices), cycle(EMOTIONS)))
    for number, takes in enumerate(lines, 1):
        for take in takes:
            for fault in take.faults:
                print(f"Line {number}, take {take.line.take}: {fault.detail}")
    passed_at = [len(takes) for takes in lines if not takes[-1].faults]
    print(f"{len(passed_at)} of {len(texts)} lines passed, {passed_at.count(1)} of them at the first take.")


if __name__ == "__main__":
    main()
