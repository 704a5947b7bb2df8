"""The word check: does the clip say its text?"""

from typing import Any

from tonewright.qc.base import Transcriber, Transcript
from tonewright.qc.checks.base import ClipCheck, ClipSample
from tonewright.qc.text.words import WordErrors, compare_words
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.dialogue import Step
from tonewright.schemas.spec import Thresholds
from tonewright.schemas.step_params import WordParams


class WordCheck(ClipCheck[Transcript]):
    """Transcribes a clip, and rejects it if the transcript is too far from its text."""

    Measurement = Transcript
    stage = "asr"
    reasons = ("error_rate", "inserted_words", "dropped_words", "changed_meaning", "doubled_word")
    backend: Transcriber

    def __init__(self, name: str, limits: Thresholds, asr: Transcriber) -> None:
        super().__init__(name, limits)
        self.backend = asr

    def applies_to(self, sample: ClipSample) -> bool:
        return sample.text is not None

    def is_journalled(self, sample: ClipSample) -> bool:
        return sample.transcript is None

    def backend_for(self, sample: ClipSample) -> Transcriber:
        return self.backend.for_language(sample.language)

    def inputs(self, sample: ClipSample) -> Any:
        # The text decides whether a quick pass is enough, though the recogniser never sees it.
        return [sample.sha256, sample.language, sample.text if self.backend_for(sample).has_quick_pass else None]

    def measure(self, sample: ClipSample) -> Transcript:
        if sample.transcript is not None:
            return Transcript(transcript=sample.transcript)
        asr, clip = self.backend_for(sample), sample.load()
        if asr.has_quick_pass and sample.text is not None:
            quick = asr.transcribe(clip, sample.language, quick=True)
            found = compare_words(sample.text, quick.transcript, sample.language, sample.pronunciations)
            if found.errors == found.repeats:  # a second pass could only overlook a doubled word
                return quick
        return asr.transcribe(clip, sample.language)

    def verdict(self, measurement: Transcript, sample: ClipSample) -> Verdict:
        errors = compare_words(sample.text or "", measurement.transcript, sample.language, sample.pronunciations)
        return Verdict(
            word_faults(errors, measurement.transcript, sample.language, self.settings),
            {"transcript": measurement.transcript, "error_rate": errors.rate},
            WordParams(**errors.model_dump(), pronunciations=dict(sample.pronunciations)),
        )

    def faults_in(self, step: Step, sample: ClipSample) -> list[Fault]:
        """From the stored counts, so that a new release's way of comparing words fails no published row."""
        counts = WordErrors.model_validate(step.read(WordParams).model_dump(include=set(WordErrors.model_fields)))
        return word_faults(counts, step.read(Transcript).transcript, sample.language, self.settings)


def word_faults(found: WordErrors, transcript: str, language: str, limits: Thresholds) -> list[Fault]:
    if found.rate is None:
        return [Fault("no_words", "the text has no words to check")]
    faults = []
    if found.longest_insertion > limits.max_word_run:
        faults.append(Fault("inserted_words", f"{found.longest_insertion} extra words in a row in {transcript!r}"))
    if found.longest_deletion > limits.max_word_run:
        faults.append(Fault("dropped_words", f"{found.longest_deletion} words in a row missing from {transcript!r}"))
    if found.errors > limits.allowed_errors and found.rate > limits.error_limit(language):
        faults.append(Fault("error_rate", f"{found.errors} errors in {found.words} words: heard {transcript!r}"))
    # One error is within the rate limit of a long line, but these two spoil a clip of any length.
    if not faults:
        if found.changed_key_words:
            faults.append(Fault("changed_meaning", f"a number, a yes or a no differs: heard {transcript!r}"))
        elif found.repeats:
            faults.append(Fault("doubled_word", f"a word is said twice: heard {transcript!r}"))
    return faults
