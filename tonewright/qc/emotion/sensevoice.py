"""`kind: funasr` for emotion: SenseVoice's emotion tag, which comes with no confidence and is often withheld."""

from collections import Counter

from tonewright.audio.clip import Clip
from tonewright.audio.windows import windows
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.qc.funasr.backend import FunASRBackend
from tonewright.qc.funasr.tags import LANGUAGES, split_tags
from tonewright.schemas.labels import QUERY_EMOTIONS


class SenseVoiceListener(FunASRBackend, Listener):
    """Reports the emotion tag that covers most of a clip."""

    architectures = ("SenseVoice",)

    def listen(self, clip: Clip) -> EmotionPrediction:
        return self.listen_in(clip, "auto")

    def listen_in(self, clip: Clip, language: str) -> EmotionPrediction:
        """It is told the language as the recogniser is, so that one pass of the model serves both."""
        options = {"language": language if language in LANGUAGES else "auto"}
        lengths: Counter[str | None] = Counter()
        for piece in windows(clip):
            _, tags = split_tags(self.run(piece, **options).get("text", ""))
            lengths[(tags or {}).get("emotion")] += len(piece)
        ((emotion, _),) = lengths.most_common(1)
        return EmotionPrediction(
            emotion=emotion, confidence=None, scores={name: float(name == emotion) for name in QUERY_EMOTIONS}
        )
