"""Do the grades and emotion labels mean anything to a reader who cannot see them?

    python benchmarks/blind_scripts.py write FOLDER [--prompt NAME] [--seeds 1 2 3]
    python benchmarks/blind_scripts.py score FOLDER

`write` has the embedded LLM write 16 scripts a seed, and leaves sheet.json, with the labels hidden
and the replies shuffled, beside key.json. A reader who sees only the sheet writes answers.json:
{id: {"emotion": the query's, "order": the reply letters from least to most empathetic}}.
"""

import argparse
import json
import random
from collections import Counter
from itertools import combinations
from pathlib import Path

from tonewright import api


def write(folder: Path, prompt: str, seeds: list[int]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    scripts = []
    for seed in seeds:
        spec = folder / f"{seed}.yaml"
        spec.write_text(json.dumps({"seed": seed, "prompts": {"script": prompt}, "splits": {"train": {"size": 16}}}))
        result = api.build(spec, folder / str(seed), until="write")
        print(f"seed {seed}: rejected {result['rejected']}", flush=True)
        scripts += result["scripts"]
    shuffler, sheet, key = random.Random(0), {}, {}
    for number, script in enumerate(shuffler.sample(scripts, len(scripts)), 1):
        replies = dict(zip("ABCD", shuffler.sample(script["responses"], 4), strict=True))
        sheet[number] = {"query": script["query"]["text"]} | {letter: r["text"] for letter, r in replies.items()}
        key[number] = {
            "emotion": script["query"]["emotion"],
            "order": sorted(replies, key=lambda x: replies[x]["grade"]),
        }
    (folder / "sheet.json").write_text(json.dumps(sheet, indent=1))
    (folder / "key.json").write_text(json.dumps(key))


def score(folder: Path) -> None:
    key, answers = (json.loads((folder / name).read_text()) for name in ("key.json", "answers.json"))
    right, labels = Counter(), Counter(truth["emotion"] for truth in key.values())
    for number, truth in key.items():
        answer = answers[number]
        right[truth["emotion"]] += answer["emotion"] == truth["emotion"]
        for low, high in combinations(range(4), 2):
            right[low, high] += answer["order"].index(truth["order"][high]) > answer["order"].index(truth["order"][low])
    by_label = ", ".join(f"{label} {right[label]}/{count}" for label, count in labels.items())
    print(f"Query read as its label: {sum(right[label] for label in labels)}/{len(key)} ({by_label})")
    for low, high in combinations(range(4), 2):
        print(f"Grade {high + 1} preferred to grade {low + 1}: {right[low, high]}/{len(key)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["write", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompt", default="graded")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    arguments = parser.parse_args()
    if arguments.action == "write":
        write(arguments.folder, arguments.prompt, arguments.seeds)
    else:
        score(arguments.folder)
