"""Measurements in, verdict out. No model is called here, so a changed threshold costs nothing."""

from dataclasses import dataclass

from tonewright.audio.signal import Signal
from tonewright.qc.base import EmotionPrediction
from tonewright.qc.text.words import WordErrors
from tonewright.schemas.spec import Thresholds

_GENTLE, _NOT_GENTLE = ("comforting", "sorry"), ("angry", "happy")
_SLACK_SECONDS = 1.0  # a word or two can be drawn out


@dataclass(frozen=True)
class Fault:
    reason: str
    detail: str


def judge_signal(signal: Signal, words: int | None, limits: Thresholds) -> list[Fault]:
    if signal.level_db < limits.min_level_db or signal.speech_seconds < 0.1:
        return [Fault("silent", f"{signal.speech_seconds} s of sound, at most {signal.level_db} dB")]
    faults = []
    if signal.clipped > limits.max_clipped:
        faults.append(Fault("clipped", f"{signal.clipped:.1%} of the samples are at full scale"))
    if signal.longest_silence > limits.max_silence:
        faults.append(Fault("long_silence", f"a silence of {signal.longest_silence} s"))
    if words:
        pace = f"{signal.speech_seconds} s for {words} words"
        if signal.speech_seconds < words * limits.min_seconds_per_word:
            faults.append(Fault("too_fast", pace))
        elif signal.speech_seconds > words * limits.max_seconds_per_word + _SLACK_SECONDS:
            faults.append(Fault("too_slow", pace))
    return faults


def judge_words(found: WordErrors, transcript: str, language: str, limits: Thresholds) -> list[Fault]:
    if found.rate is None:
        return [Fault("no_words", "the text has no words to check")]
    faults = []
    if found.longest_insertion > limits.max_word_run:
        faults.append(Fault("inserted_words", f"{found.longest_insertion} extra words in a row in {transcript!r}"))
    if found.longest_deletion > limits.max_word_run:
        faults.append(Fault("dropped_words", f"{found.longest_deletion} words in a row missing from {transcript!r}"))
    if found.errors > limits.allowed_errors and found.rate > limits.error_limit(language):
        faults.append(Fault("error_rate", f"{found.errors} errors in {found.words} words: heard {transcript!r}"))
    return faults


def judge_emotion(asked: str | None, heard: EmotionPrediction, limits: Thresholds) -> tuple[bool | None, list[Fault]]:
    """Whether the label is verified, which is None where this listener cannot tell, and any fault."""
    mismatch = [Fault("wrong_emotion", f"asked for {asked}, heard {heard.emotion or 'unknown'}")]
    if asked not in heard.scores:
        return (False, mismatch) if asked in _GENTLE and heard.emotion in _NOT_GENTLE else (None, [])
    if heard.emotion != asked:
        return False, mismatch
    if heard.confidence is not None and heard.confidence < limits.min_emotion_confidence:
        return False, [Fault("weak_emotion", f"heard {asked} with a confidence of only {heard.confidence:.2f}")]
    return True, []
