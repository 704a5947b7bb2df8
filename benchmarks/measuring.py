"""What the voice benchmarks share: real recordings, a cache of features, and recall with intervals."""

import csv
import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tonewright.audio.clip import Clip, decode
from tonewright.backends.hub.downloads import cache_dir

EMOTIONS = ["neutral", "happy", "sad", "angry"]


def recordings(folder: Path) -> tuple[list[dict[str, str]], list[Clip]]:
    rows = list(csv.DictReader((folder / "clips.csv").read_text().splitlines()))
    return rows, [decode((folder / row["audio"]).read_bytes()) for row in rows]


def remembered(measure: Callable[[Clip], np.ndarray]) -> Callable[[Clip], np.ndarray]:
    """Keep each clip's result on disk under the function's name, so that a stopped benchmark resumes."""

    def lookup(clip: Clip) -> np.ndarray:
        file = cache_dir() / "benchmarks" / measure.__name__ / f"{hashlib.sha256(clip.samples).hexdigest()}.npy"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, measure(clip))
        return np.load(file)

    return lookup


def recall_table(asked: Sequence[str], heard: Sequence[str], speakers: Sequence[str]) -> str:
    """The confusion matrix. Its 95% intervals resample whole speakers, whose clips are not independent."""
    names = sorted(set(speakers))
    counts = np.zeros((len(names), len(EMOTIONS), len(EMOTIONS)), int)
    for label, guess, speaker in zip(asked, heard, speakers, strict=True):
        counts[names.index(speaker), EMOTIONS.index(label), EMOTIONS.index(guess)] += 1
    draws = np.random.default_rng(0).integers(len(names), size=(4000, len(names)))
    matrices = np.concatenate([counts.sum(axis=0)[None], counts[draws].sum(axis=1)])
    recalls = matrices.diagonal(axis1=1, axis2=2) / matrices.sum(axis=2).clip(1)

    def figure(values: np.ndarray) -> str:
        low, high = np.percentile(values[1:], [2.5, 97.5])
        return f"{values[0]:.2f} ({low:.2f} to {high:.2f})"

    lines = [f"| Label \\ heard | {' | '.join(EMOTIONS)} | Recall |", f"{'|---' * 6}|"]
    for at, emotion in enumerate(EMOTIONS):
        if emotion in asked:
            lines.append(f"| {emotion} | {' | '.join(map(str, matrices[0, at]))} | {figure(recalls[:, at])} |")
    mean = recalls[:, [emotion in asked for emotion in EMOTIONS]].mean(axis=1)
    return "\n".join([*lines, "", f"Mean recall {figure(mean)} on {len(asked)} clips of {len(names)} speakers"])
