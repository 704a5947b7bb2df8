"""Fit an emotion classifier on our accepted clips, and test it on people. Beside it, the same on EmoDB's actors.

Usage: python benchmarks/emotion_transfer.py DATA [DATASET] [--actors FOLDER ...]

DATA holds ravdess and emodb. The clips are those of DATASET whose emotion was verified, or else Kokoro's takes of
plain sentences that pass the default gate. RAVDESS is for reporting only: choose nothing by it.
Each FOLDER is a further corpus to test on, with a clips.csv of `audio`, `emotion` and `speaker`.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import EMOTIONS, recall_table, recordings
from sentences import FINAL
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from takes import Studio, first_take, in_parallel
from wav2vec2 import wav2vec2_features

from tonewright.audio.clip import Clip, decode
from tonewright.store.dataset import require_manifest
from tonewright.store.shards import read_clips, read_rows
from tonewright.tts.base import Line

LINES_AN_EMOTION = 36
EMODB_DRAWS = 20


class Actors(NamedTuple):
    """A corpus of people's clips, as features."""

    vectors: np.ndarray
    labels: np.ndarray
    speakers: list[str]


def plain_lines(voices: list[str]) -> list[Line]:
    """Every voice speaks in every emotion, and no sentence goes with one emotion more than with another."""
    return [
        first_take(FINAL[(4 * turn + at) % len(FINAL)], voices[turn % len(voices)], emotion)
        for turn in range(LINES_AN_EMOTION)
        for at, emotion in enumerate(EMOTIONS)
    ]


def accepted_takes() -> list[tuple[Clip, str]]:
    studio = Studio()
    lines = in_parallel(studio.until_passed, plain_lines(studio.english_voices))
    print(f"| Asked for | Passed at the first take, of {LINES_AN_EMOTION} | Within the takes |\n|---|---|---|")
    for emotion in EMOTIONS:
        own = [takes for takes in lines if takes[0].line.emotion == emotion]
        print(f"| {emotion} | {sum(not each[0].faults for each in own)} | {sum(not each[-1].faults for each in own)} |")
    print(f"\nFaults: {dict(Counter(take.faults[0].reason for takes in lines for take in takes if take.faults))}\n")
    return [(takes[-1].clip, takes[-1].line.emotion) for takes in lines if not takes[-1].faults]


def published_clips(dataset: Path) -> list[tuple[Clip, str]]:
    return [
        (decode(flac), turn.emotion)
        for shard in require_manifest(dataset).shards
        for row, clips in zip(read_rows(dataset, shard), read_clips(dataset, shard), strict=True)
        for (_, turn), flac in zip(row.turns(), clips, strict=True)
        if turn.emotion_verified and turn.emotion in EMOTIONS
    ]


def features(clips: list[Clip]) -> np.ndarray:
    return np.array([wav2vec2_features(clip) for clip in clips])


def classifier(vectors: np.ndarray, labels: np.ndarray):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=2000))
    return model.fit(vectors, labels)


def actors_in(folder: Path) -> Actors:
    rows, clips = recordings(folder)
    return Actors(features(clips), np.array([row["emotion"] for row in rows]), [row["speaker"] for row in rows])


def show_recall(name: str, models: list, actors: Actors) -> None:
    each = [
        recall_score(actors.labels, model.predict(actors.vectors), labels=EMOTIONS, average=None) for model in models
    ]
    recalls = np.mean(each, axis=0)
    print(f"| {name} | {' | '.join(f'{recall:.2f}' for recall in (*recalls, recalls.mean()))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("dataset", type=Path, nargs="?")
    parser.add_argument("--actors", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    clips, labels = zip(*(published_clips(options.dataset) if options.dataset else accepted_takes()), strict=True)
    folders = [options.data / "ravdess", options.data / "emodb", *options.actors]
    corpora = {folder.name: actors_in(folder) for folder in folders}
    ours, ravdess, emodb = classifier(features(clips), np.array(labels)), corpora["ravdess"], corpora["emodb"]
    print(f"Fitted on {len(clips)} of our clips {dict(Counter(labels))}, and tested on RAVDESS\n")
    print(recall_table(ravdess.labels.tolist(), ours.predict(ravdess.vectors), ravdess.speakers))

    draws = [np.random.default_rng(seed).permutation(len(emodb.labels))[: len(clips)] for seed in range(EMODB_DRAWS)]
    theirs = [classifier(emodb.vectors[some], emodb.labels[some]) for some in draws]
    print(f"\n| Tested on, fitted on | {' | '.join(EMOTIONS)} | Mean |\n{'|---' * 6}|")
    for name, actors in corpora.items():
        show_recall(f"{name}, ours", [ours], actors)
        if actors is not emodb:
            show_recall(f"{name}, {EMODB_DRAWS} draws of EmoDB", theirs, actors)


if __name__ == "__main__":
    main()
