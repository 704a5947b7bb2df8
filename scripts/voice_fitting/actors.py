"""How real actors' emotions differ for each of the fit's listeners, from Berlin EmoDB (Burkhardt et al. 2005, CC0)."""

import csv
from pathlib import Path

import torch
from torch import Tensor

from tonewright.audio.clip import decode
from voice_fitting import ears
from voice_fitting.work import Record, Work

EMOTIONS = ["neutral", "happy", "sad", "angry"]
# Toward the plain difference of two means, which a faint trick in the sound cannot satisfy.
_SHRINKAGE = 0.9


def hear_actors(manifest: Path, work: Work) -> list[Record]:
    def measure(row: dict[str, str]) -> Record:
        samples = ears.samples_of(decode((manifest.parent / row["audio"]).read_bytes()))
        return row | {"windows": [ears.hear(window)[0] for window in ears.windows(samples)]}

    rows = csv.DictReader(manifest.read_text().splitlines())
    return [work.once(f"actor-{Path(row['audio']).stem}", measure, row) for row in rows]


def rulers(clips: list[Record]) -> dict[str, dict[str, Tensor]]:
    """By listener, each emotion's mean features and an axis for each pair of emotions.

    `(features - means[other]) @ axes[emotion, other]` is 0 at the actors' `other`, and 1 at their `emotion`.
    """
    actors = sorted({clip["speaker"] for clip in clips})
    found = {}
    for listener in clips[0]["windows"][0]:
        heard: dict[tuple[str, str], list[Tensor]] = {(actor, emotion): [] for actor in actors for emotion in EMOTIONS}
        for clip in clips:
            heard[clip["speaker"], clip["emotion"]] += [window[listener] for window in clip["windows"]]
        cells = {cell: torch.stack(windows) for cell, windows in heard.items()}
        means = torch.stack([torch.stack([cells[a, e].mean(0) for a in actors]).mean(0) for e in EMOTIONS])
        rest = torch.cat([x - means[EMOTIONS.index(emotion)] for (_, emotion), x in cells.items()])
        spread = rest.std(0)
        covariance = (1 - _SHRINKAGE) * (rest / spread).T.cov() + _SHRINKAGE * torch.eye(len(spread))
        weights = torch.linalg.solve(covariance, (means / spread).T).T / spread
        axes = weights[:, None] - weights[None]
        lengths = (axes * (means[:, None] - means[None])).sum(-1, keepdim=True)
        found[listener] = {"means": means, "axes": axes / lengths.clamp(min=1e-9)}
    return found
