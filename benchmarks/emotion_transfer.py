"""Fit an emotion classifier on our accepted clips, and test it on people. Beside it, the same on EmoDB's actors.

Usage: python benchmarks/emotion_transfer.py DATA [DATASET]

DATA holds ravdess and emodb. The clips are those of DATASET whose emotion was verified, or else Kokoro's takes of
plain sentences that pass the default gate. RAVDESS is for reporting only: choose nothing by it.
"""

import sys
from collections import Counter
from pathlib import Path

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


def main(data: Path, dataset: Path | None) -> None:
    clips, labels = zip(*(published_clips(dataset) if dataset else accepted_takes()), strict=True)
    (rows, actors), (emodb_rows, emodb_clips) = recordings(data / "ravdess"), recordings(data / "emodb")
    acted, test = [row["emotion"] for row in rows], features(actors)
    heard = classifier(features(clips), np.array(labels)).predict(test)
    print(f"Fitted on {len(clips)} of our clips {dict(Counter(labels))}\n")
    print(recall_table(acted, heard, [row["speaker"] for row in rows]))

    emodb, emodb_labels = features(emodb_clips), np.array([row["emotion"] for row in emodb_rows])
    draws = [np.random.default_rng(seed).permutation(len(emodb))[: len(clips)] for seed in range(EMODB_DRAWS)]
    guesses = [classifier(emodb[some], emodb_labels[some]).predict(test) for some in draws]
    recalls = np.mean([recall_score(acted, each, labels=EMOTIONS, average=None) for each in guesses], axis=0)
    by_emotion = ", ".join(f"{emotion} {recall:.2f}" for emotion, recall in zip(EMOTIONS, recalls, strict=True))
    print(f"\nFitted on {len(draws[0])} of EmoDB's, over {EMODB_DRAWS} draws: {recalls.mean():.2f} ({by_emotion})")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
