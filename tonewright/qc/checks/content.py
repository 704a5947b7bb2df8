"""The content check: is every line of a script a finished line of dialogue?"""

from tonewright.qc.checks.base import ScriptSample
from tonewright.qc.checks.text import TextCheck, TextFinding
from tonewright.qc.text.content import REASONS, content_fault


class ContentCheck(TextCheck):
    """Rejects refusals, "as an AI" talk, placeholders, leaked labels, cut-off lines and claims to a human life."""

    reasons = REASONS

    def measure(self, sample: ScriptSample) -> TextFinding:
        return TextFinding(fault=content_fault(sample.script, sample.language, sample.human))
