"""The embedded listener's recall and confusion matrix on human speech that it was not fitted on.

Usage: python benchmarks/listener.py RAVDESS/clips.csv
"""

import csv
import sys
from pathlib import Path

from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from tonewright.audio.clip import decode
from tonewright.qc.emotion.embedded import EmbeddedListener

EMOTIONS = ["neutral", "happy", "sad", "angry"]


def main(manifest: Path) -> None:
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    listener = EmbeddedListener("embedded", EmbeddedListener.Settings(kind="embedded"))
    acted = [row["emotion"] for row in rows]
    heard = [listener.listen(decode((manifest.parent / row["audio"]).read_bytes())).emotion for row in rows]
    print(f"| Acted \\ heard | {' | '.join(EMOTIONS)} | Recall |\n{'|---' * 6}|")
    for at, counts in enumerate(confusion_matrix(acted, heard, labels=EMOTIONS)):
        print(f"| {EMOTIONS[at]} | {' | '.join(map(str, counts))} | {counts[at] / counts.sum():.2f} |")
    print(f"\nMean recall {balanced_accuracy_score(acted, heard):.3f} on {len(rows)} clips")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
