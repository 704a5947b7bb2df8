"""Can a reply's grade be guessed from its length or its first word? The audit's probes, on scripts with no speech.

    python benchmarks/grade_clues.py FOLDER

The embedded LLM writes 40 scripts with the default `graded` recipe. A stopped run resumes.
"""

import json
import re
import sys
from pathlib import Path
from statistics import mean

from tonewright import api
from tonewright.audit import shortcuts


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.yaml").write_text(json.dumps({"seed": 1, "splits": {"train": {"size": shortcuts.MIN_GROUPS}}}))
    result = api.build(folder / "spec.yaml", folder / "dataset", until="write")
    replies = [
        reply | {"group": number, "first": re.findall(r"\w+", reply["text"])[0]}
        for number, script in enumerate(result["scripts"])
        for reply in script["responses"]
    ]
    lengths = [round(mean(len(reply["text"]) for reply in replies[grade::4])) for grade in range(4)]
    print(f"Rejected: {result['rejected']}. Mean characters, grades 1 to 4: {lengths}")
    for name, encode, clue in (
        ("Length", shortcuts._lengths, "text"),
        ("First word", shortcuts._words, "first"),
        ("All words", shortcuts._words, "text"),
    ):
        print(f"{name}: {shortcuts._probe(replies, 'grade', encode, clue)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
