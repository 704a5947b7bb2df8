"""Tell a line's wordings apart in a row's provenance. An LLM rewords a line whose speech keeps failing."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from tonewright.schemas.dialogue import Step


@dataclass(frozen=True)
class RefusedRewording:
    """New words that failed a script check and were never spoken. The reject holds the earlier line and its clip."""

    target: str
    text: str | None  # None if the LLM gave no usable reply
    earlier_reason: str | None  # why the earlier line's last take failed, if it was spoken


def refused_rewording(steps: Sequence[Step], reason: str | None) -> RefusedRewording | None:
    """The rewording that a reject's `reason` is about, if it is about one."""
    if not steps or not _is_rewording(last := steps[-1]) or last.outcome != reason:
        return None
    earlier = earlier_wording_steps(steps)
    takes = [s for at, s in enumerate(steps) if (s.stage, s.target) == ("tts", last.target) and at not in earlier]
    return RefusedRewording(last.target, new_words(last), takes[-1].outcome if takes else None)


def earlier_wording_steps(steps: Sequence[Step]) -> set[int]:
    """The places of the steps that concern words which their turn no longer has."""
    reworded = {step.target: at for at, step in enumerate(steps) if _is_rewording(step) and step.outcome == "passed"}
    return {at for at, step in enumerate(steps) if at < reworded.get(step.target, 0)}


def new_words(step: Step) -> str | None:
    """The words that a rewording step proposed."""
    try:
        return str(json.loads(step.params)["reply"]["text"]) if _is_rewording(step) else None
    except (ValueError, LookupError, TypeError):
        return None


def _is_rewording(step: Step) -> bool:
    return step.stage == "llm" and step.target != "script"
