"""The signal check: silence, clipping and speaking rate."""

from tonewright.audio.signal import Signal
from tonewright.qc.checks.base import ClipCheck, ClipSample
from tonewright.qc.text.words import tokens
from tonewright.qc.verdict import Fault, Verdict
from tonewright.schemas.spec import Thresholds

_SLACK_SECONDS = 1.0  # a word or two can be drawn out


class SignalCheck(ClipCheck[Signal]):
    """Rejects a clip on its waveform alone. It runs first, because Whisper invents words in silence."""

    Measurement = Signal
    reasons = ("silent", "clipped", "long_silence", "too_fast", "too_slow")
    is_precondition = True

    def is_journalled(self, sample: ClipSample) -> bool:
        return False  # the `tts` or `import` step holds it

    def measure(self, sample: ClipSample) -> Signal:
        return sample.signal

    def verdict(self, measurement: Signal, sample: ClipSample) -> Verdict:
        words = None if sample.text is None else len(tokens(sample.text, sample.language))
        return Verdict(signal_faults(measurement, words, self.settings))


def signal_faults(signal: Signal, words: int | None, limits: Thresholds) -> list[Fault]:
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
