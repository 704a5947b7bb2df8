"""The CPU time of `tonewright build` against stand-in servers, beside that of another version.

Usage: python benchmarks/cpu_cost.py OTHER [SIZE]

OTHER is a Python interpreter that has another version installed, or a checkout whose dependencies are here. Each builds
60 dialogues, builds them again with nothing to do, and builds SIZE more (default 500) than 60 in a new folder. A
dialogue's cost is the difference of the two builds, so start-up is left out. Child processes count, and the servers do
not. Both sides use the prompt `graded@2`, so that they are sent the same scripts, and tones of the same lengths.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from loopback import project, stand_in

SMALL = 60  # enough for the report to load all its libraries, so that they count as start-up
HERE = Path(__file__).parents[1].resolve()


def cpu_seconds(version: Path, dataset, size: int) -> float:
    python, environment = sys.executable, {n: v for n, v in os.environ.items() if n != "PYTHONPATH"}
    if version.is_dir():
        environment["PYTHONPATH"] = str(version)
    else:
        python = version
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [python, "-P", "-m", "tonewright", "build", dataset.save(train=size), "--out", dataset.out]
    subprocess.run(command, env=environment, cwd=dataset.folder, stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def costs(version: Path, url: str, size: int, by_meaning: bool) -> tuple[list[float], set[tuple]]:
    """Milliseconds for a dialogue, seconds for a small build and for its rebuild, and the lines with their lengths."""
    with tempfile.TemporaryDirectory() as name:
        small, large = (project(Path(name, folder), url, default_checks=by_meaning) for folder in ("small", "large"))
        small.spec["prompts"] = large.spec["prompts"] = {"script": "graded@2"}
        first, again = (cpu_seconds(version, small, SMALL) for _ in range(2))
        each = (cpu_seconds(version, large, SMALL + size) - first) / size
        clips = {(turn["text"], turn["duration"]) for row in large.rows() for turn in (row["query"], *row["responses"])}
    return [1000 * each, first, again], clips


def main() -> None:
    other, size = Path(sys.argv[1]).absolute(), int(sys.argv[2]) if len(sys.argv) > 2 else 500
    print(f"| CPU time | A dialogue, ms | A build of {SMALL}, s | Its rebuild, s | Same lines |\n{'|---' * 5}|")
    with stand_in() as server:
        theirs, their_clips = costs(other, server.url, size, by_meaning=True)
        print(f"| The other version | {' | '.join(f'{cost:.1f}' for cost in theirs)} | |", flush=True)
        for name, by_meaning in {"Default checks": True, "`max_similarity: null`": False}.items():
            ours, clips = costs(HERE, server.url, size, by_meaning)
            cells = (f"{cost:.1f} ({cost / baseline:.0%})" for cost, baseline in zip(ours, theirs, strict=True))
            print(f"| {name} | {' | '.join(cells)} | {len(clips & their_clips) / len(clips):.0%} |", flush=True)


if __name__ == "__main__":
    main()
