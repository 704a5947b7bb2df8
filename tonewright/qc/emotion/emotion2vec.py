"""`kind: emotion2vec`: the emotion2vec+ classifiers, through FunASR."""

import math
from collections import defaultdict

from tonewright.audio.clip import Clip
from tonewright.audio.windows import windows
from tonewright.backends.hub.downloads import EMOTION2VEC
from tonewright.errors import BadInput, BadOutput
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.qc.funasr.backend import FunASRBackend, FunASRName, FunASRSettings
from tonewright.schemas.labels import EMOTIONS, canonical


class Emotion2vecSettings(FunASRSettings):
    """The spec keys of `kind: emotion2vec`."""

    model: FunASRName = EMOTION2VEC


class Emotion2vec(FunASRBackend, Listener):
    """Averages emotion2vec+'s scores over a clip's windows, weighted by their length."""

    Settings = Emotion2vecSettings
    architectures = ("Emotion2vec",)

    def listen(self, clip: Clip) -> EmotionPrediction:
        pieces = list(windows(clip))
        scores: defaultdict[str, float] = defaultdict(float)
        for piece in pieces:
            result = self.run(piece, extract_embedding=False)
            # By name, as in "难过/sad": the number and order of the labels vary between revisions.
            for label, score in zip(result["labels"], result["scores"], strict=True):
                scores[canonical(label.rsplit("/", 1)[-1])] += score * len(piece) / sum(map(len, pieces))
        known = {name: round(score, 4) for name, score in scores.items() if name in EMOTIONS}
        if not known:
            raise BadInput(f"{self.settings.model} names no emotion. Use an emotion2vec_plus model as `model`.")
        if not all(map(math.isfinite, scores.values())):
            raise BadOutput(f"'{self.name}' gave scores that are not numbers")
        best = max(scores, key=scores.__getitem__)  # "other" and "<unk>" are abstentions
        return EmotionPrediction(emotion=best if best in known else None, confidence=known.get(best), scores=known)
