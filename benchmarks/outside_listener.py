"""A listener that shares neither encoder nor corpus with the gate: wav2vec2, fitted on RAVDESS.

It is for reporting only. Nothing that ships is fitted or gated with it, and its fit is never saved.
docs/speech.md names the one setting that it helped to choose.

Usage: python benchmarks/outside_listener.py DATA
DATA holds ravdess/clips.csv and emodb/clips.csv. Needs torch and transformers.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from measuring import recall_table, recordings, remembered
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tonewright.audio.clip import Clip
from tonewright.audio.levels import levelled, trimmed
from tonewright.backends.hub.downloads import ModelSource

WAV2VEC2 = ModelSource("facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156")
LAYERS = 4


@cache
def encoder():
    from transformers import Wav2Vec2Model, logging

    logging.set_verbosity_error()  # the later layers are left out on purpose

    return Wav2Vec2Model.from_pretrained(WAV2VEC2.fetch("*.json", "*.safetensors"), num_hidden_layers=LAYERS).eval()


@remembered
def wav2vec2_features(clip: Clip) -> np.ndarray:
    """Layers 1 to 4 averaged over time, with the clip's edge silence and level removed."""
    import torch

    samples = torch.from_numpy(levelled(trimmed(clip.resampled(16_000)), rms=1.0).samples)
    with torch.inference_mode():
        layers = encoder()(samples[None], output_hidden_states=True).hidden_states[1:]
    return torch.cat([layer[0].mean(dim=0) for layer in layers]).numpy()


class OutsideListener:
    def __init__(self, data: Path) -> None:
        self.rows, clips = recordings(data / "ravdess")
        self.features = np.array([wav2vec2_features(clip) for clip in clips])
        self.model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=2000))
        self.model.fit(self.features, [row["emotion"] for row in self.rows])

    def hear(self, clips: list[Clip]) -> list[str]:
        return self.model.predict(np.array([wav2vec2_features(clip) for clip in clips])).tolist()


def main(data: Path) -> None:
    listener = OutsideListener(data)
    acted, actors = ([row[column] for row in listener.rows] for column in ("emotion", "speaker"))
    heard = cross_val_predict(listener.model, listener.features, acted, groups=actors, cv=LeaveOneGroupOut())
    print(f"RAVDESS, one actor left out at a time\n\n{recall_table(acted, heard, actors)}\n")
    rows, clips = recordings(data / "emodb")
    acted, actors = ([row[column] for row in rows] for column in ("emotion", "speaker"))
    print(f"EmoDB\n\n{recall_table(acted, listener.hear(clips), actors)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
