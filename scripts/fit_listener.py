"""Fit the embedded emotion listener on Berlin EmoDB (Burkhardt et al. 2005, CC0).

Usage: python scripts/fit_listener.py EMODB/clips.csv
The CSV has the columns audio, emotion and speaker.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tonewright.audio.clip import decode
from tonewright.qc.emotion.whisper_encoder import WhisperEncoder

OUTPUT = Path(__file__).parents[1] / "tonewright/qc/emotion/embedded.npz"


def main(manifest: Path) -> None:
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    encoder = WhisperEncoder()
    features = np.array([encoder.features(decode((manifest.parent / row["audio"]).read_bytes())) for row in rows])
    emotions = [row["emotion"] for row in rows]
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=2000))

    speakers = [row["speaker"] for row in rows]
    guesses = cross_val_predict(model, features, emotions, groups=speakers, cv=LeaveOneGroupOut())
    print(f"Mean recall on unseen actors: {balanced_accuracy_score(emotions, guesses):.3f} ({len(rows)} clips)")

    scaler, classifier = model.fit(features, emotions)
    weights = classifier.coef_ / scaler.scale_
    bias = classifier.intercept_ - weights @ scaler.mean_
    np.savez(OUTPUT, emotions=classifier.classes_.astype(str), weights=weights.astype(np.float32), bias=bias)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
