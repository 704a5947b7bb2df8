"""Can a reply's grade be guessed from its length or its first word? The audit's probes, on scripts with no speech.

python benchmarks/blind_scripts.py write FOLDER
python benchmarks/grade_clues.py FOLDER
"""

import json
import re
import sys
from pathlib import Path
from statistics import mean

from tonewright.audit import shortcuts


def main(folder: Path) -> None:
    sheet, key = (json.loads((folder / name).read_text()) for name in ("sheet.json", "key.json"))
    replies = [
        {"group": number, "grade": grade, "text": (text := sheet[number][letter]), "first": re.findall(r"\w+", text)[0]}
        for number, truth in key.items()
        for grade, letter in enumerate(truth["order"], 1)
    ]
    lengths = [round(mean(len(reply["text"]) for reply in replies[grade::4])) for grade in range(4)]
    print(f"Mean characters, grades 1 to 4: {lengths}")
    for name, encode, clue in (
        ("Length", shortcuts._lengths, "text"),
        ("First word", shortcuts._words, "first"),
        ("All words", shortcuts._words, "text"),
    ):
        print(f"{name}: {shortcuts._probe(replies, 'grade', encode, clue)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
