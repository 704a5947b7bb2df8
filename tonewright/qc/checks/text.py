"""The text check: can every line of a script be spoken as it stands?"""

from typing import ClassVar

from pydantic import BaseModel

from tonewright.qc.checks.base import ScriptCheck, ScriptSample
from tonewright.qc.text.screen import screen_script
from tonewright.qc.verdict import Fault, Verdict


class TextFinding(BaseModel):
    """The first thing that is wrong with a script's text, if any."""

    fault: Fault | None


class TextCheck(ScriptCheck[TextFinding]):
    """Rejects markup, symbols, the wrong language, and lines that repeat each other or the prompt."""

    Measurement = TextFinding
    reasons: ClassVar[tuple[str, ...]] = (
        *("control_token", "stage_direction", "unspeakable", "no_words", "too_long", "wrong_language"),
        *("repeated_turn", "copied_example"),
    )
    is_precondition = True

    def is_journalled(self, sample: ScriptSample) -> bool:
        return False

    def measure(self, sample: ScriptSample) -> TextFinding:
        return TextFinding(fault=screen_script(sample.script, sample.language, sample.examples, sample.human))

    def verdict(self, measurement: TextFinding, sample: ScriptSample) -> Verdict:
        return Verdict([measurement.fault] if measurement.fault else [])
