"""How many scripts each check rejected, and the yield by label and generator. The counts are the audit's."""

from collections import Counter, defaultdict
from typing import Any

from tonewright.audit import composition
from tonewright.audit.database import Database
from tonewright.qc.checks.emotion import EmotionCheck
from tonewright.qc.checks.signal import SignalCheck
from tonewright.qc.checks.words import WordCheck

# The funnel's steps in order, by the stage of provenance that records each. Added checks come before `other`.
_STEPS = {
    "llm": "Script checks",
    "judge": "LLM judge",
    "tts": "Audio checks",
    WordCheck.stage: "ASR check",
    EmotionCheck.stage: "Emotion filter",
}
_SCORE_STEPS = {"speaker": "Speaker similarity", "quality": "Predicted MOS"}  # by the name of the check
_LAST_STEPS = {"other": "Other checks", "edit": "Review by a person"}
# A reason that no step ended with, such as `duplicate`, is a fault of the script unless it is one of these.
_UNRECORDED = {
    "check_error": "other",
    **dict.fromkeys(SignalCheck.reasons, "tts"),
    **{reason: check.stage for check in (WordCheck, EmotionCheck) for reason in check.reasons},
}
_RAN = """SELECT DISTINCT stage, CASE WHEN stage = 'check' THEN generator END FROM steps
    WHERE outcome NOT IN ('recorded', 'check_error') AND stage <> 'edit' ORDER BY ALL"""
_ALWAYS_SHOWN = {"emotion": "the user’s emotion", "llm": "LLM", "tts": "TTS"}
# Only what is known before speech: a label that comes with the voice is null in a rejected script.
_MORE_AXES = {"event": "query.event", "language": "language", "split": "split", "task": "task"}


def yield_figures(database: Database, subsample: Database) -> dict[str, Any]:
    """`yields` and `funnel`, both in scripts. `subsample` only tells which of the optional checks ran."""
    totals: dict[str, defaultdict[str, Counter[str]]] = {axis: defaultdict(Counter) for axis in _ALWAYS_SHOWN}
    for row in sorted(composition.yields(database, **_MORE_AXES), key=lambda row: row["by"]):
        counts = totals.setdefault(row["by"], defaultdict(Counter))[row["value"]]
        counts.update(accepted=row["accepted"], tried=row["accepted"] + row["rejected"])
    recipes = totals.get("recipe", defaultdict(Counter))
    return {
        "recipes": sorted(recipes),
        "funnel": _funnel(sum(counts["accepted"] for counts in recipes.values()), database, subsample),
        "yields": {
            _ALWAYS_SHOWN.get(axis, axis): [{"value": value, **values[value]} for value in sorted(values)]
            for axis, values in totals.items()
            if len(values) > (0 if axis in _ALWAYS_SHOWN else 1)
        },
    }


def _funnel(accepted: int, database: Database, subsample: Database) -> dict[str, Any]:
    """Count the scripts that were tried, and those left after each check."""
    lost = defaultdict[str, Counter[str]](Counter, {_STEPS["llm"]: Counter(), _STEPS["tts"]: Counter()})
    for stage, check in subsample.sql(_RAN).fetchall():
        if check or stage in _STEPS:
            lost.setdefault(_title(stage, check), Counter())
    rejections = composition.rejections(database)
    for row in rejections:
        stage = row["stage"] or _UNRECORDED.get(row["reason"], "llm")
        lost[_title(stage, row["check"])][row["reason"]] += row["scripts"]
    tried = left = accepted + sum(row["scripts"] for row in rejections)
    first, last, stages = list(_STEPS.values()), list(_LAST_STEPS.values()), []
    for name in filter(lost.__contains__, [*first, *sorted(lost.keys() - {*first, *last}), *last]):
        left -= lost[name].total()
        stages.append({"name": name, "left": left, "lost": lost[name].total(), "reasons": lost[name].most_common()})
    return {
        "tried": tried,
        "stages": stages,
        "accepted": accepted,
        "rejects": sum(row["rows"] for row in rejections),
        "removed": sum(row["rows"] for row in rejections if row["stage"] == "edit"),
        "reasons": len({row["reason"] for row in rejections}),
    }


def _title(stage: str, check: str | None) -> str:
    """An added check goes by the name in its steps, since its package need not be installed here."""
    stage = "tts" if stage in ("import", "mix") else stage
    return (_STEPS | _LAST_STEPS).get(stage) or _SCORE_STEPS.get(check or "") or f"Check “{check or stage}”"
