"""Compute the figures for people that the audit shows beside a dataset's, and store them in audit/people.json.

    python benchmarks/people_variety.py FIRST_EXCHANGES.csv

The file has a row for each EmpatheticDialogues conversation: the speaker's first turn in `text`, and the listener's
answer in `reply`. The shipped figures are from 3,000 conversations drawn at random. Only counts are stored.
"""

import csv
import json
import sys
from pathlib import Path

from tonewright.audit.variety import PEOPLE, tally


def main(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    counts = tally([row["text"] for row in rows], [row["reply"] for row in rows], "en")
    PEOPLE.write_text(json.dumps({"en": {"source": "EmpatheticDialogues (Rashkin et al. 2019)"} | counts}) + "\n")
    print(PEOPLE.read_text())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
