"""`kind: funasr` for emotion: SenseVoice's emotion tag, which comes with no confidence and is often withheld."""

from collections import Counter

from tonewright.audio.clip import Clip
from tonewright.audio.windows import windows
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.qc.funasr.backend import FunASRBackend
from tonewright.qc.funasr.tags import split_tags
from tonewright.schemas.labels import QUERY_EMOTIONS


class SenseVoiceListener(FunASRBackend, Listener):
    """Reports the emotion tag that covers most of a clip."""

    architectures = ("SenseVoice",)

    def listen(self, clip: Clip) -> EmotionPrediction:
        lengths: Counter[str | None] = Counter()
        for piece in windows(clip):
            _, tags = split_tags(self.model.run(piece).get("text", ""))
            lengths[(tags or {}).get("emotion")] += len(piece)
        ((emotion, _),) = lengths.most_common(1)
        return EmotionPrediction(
            emotion=emotion, confidence=None, scores={name: float(name == emotion) for name in QUERY_EMOTIONS}
        )
