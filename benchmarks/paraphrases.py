"""Error rates of the duplicate screen on user turns, for each language and several values of `qc.max_similarity`.

Usage: python benchmarks/paraphrases.py EMPATHETICDIALOGUES/first_exchanges.csv

`paraphrases.tsv` was written by a language model: 30 lines a language on six topics, each with a paraphrase.
EmpatheticDialogues (Rashkin et al. 2019) has the opening lines of people's own stories, in English.
"""

import csv
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tonewright.qc.text.turn_index import TurnIndex, UserText
from tonewright.qc.vectors import VectorCache

LIMITS = (None, 0.9, 0.85, 0.8, 0.75)


def repeats(texts: Sequence[str], language: str, limit: float | None, cache: VectorCache) -> int:
    """How many of the texts the screen would reject, taking them in turn."""
    rejected = 0
    with closing(TurnIndex(limit, cache)) as index:
        for turn in (UserText(text, language) for text in texts):
            if index.matches(turn):
                rejected += 1
            else:
                index.add("", turn)
    return rejected


def read(path: Path, delimiter: str) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def main() -> None:
    written = read(Path(__file__).with_suffix(".tsv"), "\t")
    stories = list(dict.fromkeys(row["text"] for row in read(Path(sys.argv[1]), ",")))
    print(f"| | {' | '.join(str(limit or 'Wording alone') for limit in LIMITS)} |\n{'|---' * (len(LIMITS) + 1)}|")

    def show(title: str, counts: list[int]) -> None:
        print(f"| {title} | {' | '.join(map(str, counts))} |", flush=True)

    with closing(VectorCache()) as cache:
        for language in ("en", "zh"):
            pairs = [(row["text"], row["paraphrase"]) for row in written if row["language"] == language]
            missed = [sum(not repeats(pair, language, limit, cache) for pair in pairs) for limit in LIMITS]
            show(f"{language}: paraphrases missed, of {len(pairs)}", missed)
            rejected = [repeats([text for text, _ in pairs], language, limit, cache) for limit in LIMITS]
            show(f"{language}: different stories rejected, of {len(pairs)}", rejected)
        rejected = [repeats(stories, "en", limit, cache) for limit in LIMITS]
        show(f"en: people's stories rejected, of {len(stories):,}", rejected)


if __name__ == "__main__":
    main()
