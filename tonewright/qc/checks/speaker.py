"""The speaker check: does a clip sound like its voice's reference?"""

from typing import Any

from tonewright.qc.base import SpeakerEncoder
from tonewright.qc.checks.base import ClipSample
from tonewright.qc.checks.score import ScoreCheck
from tonewright.qc.speaker.embeddings import pack, similarity
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.dialogue import Record
from tonewright.schemas.step_params import SpeakerParams

MIN_SECONDS = 1.0  # of speech; a word or a hum says too little about who spoke


class SpeakerMatch(Record):
    """A clip's speaker embedding, and its cosine similarity to a reference. Either is None if it cannot be had."""

    embedding: str | None = None
    similarity: float | None = None
    reference: str | None = None  # what it was compared with


class SpeakerCheck(ScoreCheck[SpeakerMatch]):
    """Records the similarity to the voice's reference, and rejects a clip that is under `min_speaker_similarity`.

    A recording has no reference. Its embedding is still stored, for `audit` to compare speakers across splits.
    """

    Measurement = SpeakerMatch
    reasons = ("wrong_speaker",)
    backend: SpeakerEncoder

    def inputs(self, sample: ClipSample) -> Any:
        return [self.audio(sample).sha256, sample.reference and sample.reference.model_dump()]

    def measure(self, sample: ClipSample) -> SpeakerMatch:
        audio, reference = self.audio(sample), sample.reference
        if audio.signal.speech_seconds < MIN_SECONDS:
            return SpeakerMatch()
        embedding = pack(self.backend.embed(audio.load()))
        if reference is None:
            return SpeakerMatch(embedding=embedding)
        found = similarity(embedding, reference.embedding)
        return SpeakerMatch(embedding=embedding, similarity=found, reference=reference.name)

    def verdict(self, measurement: SpeakerMatch, sample: ClipSample) -> Verdict:
        found = measurement.similarity
        detail = f"a similarity of {found} to {measurement.reference}, under {self.limit}"
        params = SpeakerParams(before_mix=sample.unmixed is not None, same_person=self.backend.same_person)
        faults = [Fault("wrong_speaker", detail)] if self.is_too_low(found) else []
        return Verdict(faults, {"speaker_similarity": found}, params)

    def describe(self, measurement: SpeakerMatch, sample: ClipSample) -> str:
        return (
            "Gave a clip's speaker embedding." if measurement.embedding else "It is ready, but the clip was too short."
        )
