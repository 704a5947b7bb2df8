"""How often does the content check reject lines that people wrote?

    python benchmarks/content_false_rejects.py FILE.csv COLUMN...

Each line is checked as a user's and as an assistant's. People do have human lives, so that reason is counted apart.
"""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

from tonewright.qc.text.content import line_fault


def main(path: Path, columns: list[str]) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for column in columns:
        lines = sorted({re.sub(r"^\s*[AB] ?:", "", row[column]).strip() for row in rows})  # StyleTalk names the speaker
        for role in ("user", "assistant"):
            found = [(reason, line) for line in lines if (reason := line_fault(line, "en", role))]
            print(f"{column} as the {role}: {len(lines)} lines, {dict(Counter(reason for reason, _ in found))}")
        for reason, line in found:
            print(f"  {reason}: {line}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
