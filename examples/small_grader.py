"""Train a small grader on a `grader` export, and write its grades of the other splits for `tonewright evaluate`.

    python examples/small_grader.py DATASET EXPORT REPLIES

The grader is a logistic regression on the words that the recogniser heard in a reply and on the reply's spectrum.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly, spectrogram
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from tonewright import api

RATE = 16_000
BAND_EDGES = [1, 2, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64, 85, 113, 150, 200]  # in bins of 31 Hz


def read_examples(path: Path, transcripts: dict[tuple[str, str], str]) -> list[dict]:
    """A split's records, each with the words and the sound of its reply, which is its last clip."""
    with path.open(encoding="utf-8") as file:
        records = [json.loads(line) for line in file]
    return [
        record | {"words": transcripts[record["id"], record["target"]], "sound": spectrum(record["audios"][-1])}
        for record in records
    ]


def spectrum(path: str) -> np.ndarray:
    """The mean and the deviation of the log energy in 16 bands."""
    samples, rate = soundfile.read(path)
    power = spectrogram(resample_poly(samples, RATE, rate), nperseg=512)[2]
    bands = np.log(np.add.reduceat(power, BAND_EDGES) + 1e-8)
    return np.concatenate([bands.mean(axis=1), bands.std(axis=1)])


def train(examples: list[dict]):
    def column(name: str) -> FunctionTransformer:
        return FunctionTransformer(lambda some: [one[name] for one in some])

    words = make_pipeline(column("words"), TfidfVectorizer(ngram_range=(1, 2)))
    sound = make_pipeline(column("sound"), StandardScaler(), Normalizer())  # of length 1, as the words are
    grader = make_pipeline(make_union(words, sound), LogisticRegression(C=10, max_iter=1000))
    return grader.fit(examples, [one["grade"] for one in examples])


def main(dataset: Path, export: Path, replies: Path) -> None:
    turns = api.sql(dataset, "SELECT id, target, transcript FROM turns")
    transcripts = {(turn["id"], turn["target"]): turn["transcript"] or "" for turn in turns}
    splits = {path.stem: read_examples(path, transcripts) for path in sorted(export.glob("*.jsonl"))}
    grader = train(splits.pop("train"))
    with replies.open("w", encoding="utf-8") as file:
        for examples in splits.values():
            for one, grade in zip(examples, grader.predict(examples), strict=True):
                print(json.dumps({"id": one["id"], "target": one["target"], "grade": int(grade)}), file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("dataset", "export", "replies"):
        parser.add_argument(name, type=Path)
    main(**vars(parser.parse_args()))
