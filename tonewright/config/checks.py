"""The checks that a spec runs, in order. Builds, re-checking, `doctor`, `check` and `calibrate` all use this list."""

from typing import Any

from tonewright.backends.base import Backend
from tonewright.config import registry
from tonewright.qc.checks.base import ClipCheck, ScriptCheck
from tonewright.qc.checks.content import ContentCheck
from tonewright.qc.checks.emotion import EmotionCheck, WitnessCheck
from tonewright.qc.checks.quality import QualityCheck
from tonewright.qc.checks.score import ScoreCheck
from tonewright.qc.checks.signal import SignalCheck
from tonewright.qc.checks.speaker import SpeakerCheck
from tonewright.qc.checks.text import TextCheck
from tonewright.qc.checks.words import WordCheck
from tonewright.schemas.spec import QC


class Checks:
    """The built-in checks, then those that `qc.checks` adds. No model is loaded here."""

    def __init__(self, qc: QC) -> None:
        classifier, witness = registry.create("emotion", qc.emotion), registry.create("emotion", qc.witness, "witness")
        self.signal = SignalCheck("signal", qc)
        self.words = WordCheck("words", qc, registry.create("asr", qc.asr))
        self.emotion = EmotionCheck("emotion", qc, classifier) if classifier else None
        self.witness = WitnessCheck("witness", qc, witness) if witness else None
        encoder = qc.speaker and registry.create("speaker", qc.speaker, "speaker")
        scorer = qc.quality and registry.create("quality", qc.quality, "quality")
        self.speaker = SpeakerCheck("speaker", qc.min_speaker_similarity, encoder) if encoder else None
        self.quality = QualityCheck("quality", qc.min_quality, scorer) if scorer else None
        self.scores: list[ScoreCheck[Any]] = [check for check in (self.speaker, self.quality) if check]
        self.added = [registry.create("check", settings) for settings in qc.checks]

        text = [TextCheck("text", qc), ContentCheck("content", qc)]
        every = [*text, self.signal, self.words, self.emotion, self.witness, *self.scores, *self.added]
        self.all = sorted(filter(None, every), key=lambda check: not check.gates)
        self.scripts: list[ScriptCheck[Any]] = [check for check in self.all if isinstance(check, ScriptCheck)]
        self.clips: list[ClipCheck[Any]] = [check for check in self.all if isinstance(check, ClipCheck)]

    @property
    def backends(self) -> list[Backend]:
        return [check.backend for check in self.all if not isinstance(check, TextCheck | SignalCheck)]
