"""Judge a published row again from its stored measurements, under today's limits and sound banks."""

import json

from tonewright.audio.signal import Signal
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.qc.base import EmotionPrediction
from tonewright.qc.gate import judge_emotion, judge_signal, judge_words
from tonewright.qc.text.words import compare_words
from tonewright.schemas.dialogue import Dialogue


def still_passes(row: Dialogue, plan: BuildPlan) -> bool:
    limits, source = plan.spec.qc, plan.spec.splits[row.split].source
    if any(step.stage == "witness" and step.outcome == "check_error" for step in row.provenance):
        return False  # to be heard again; everything else comes from the journal
    last = {(step.target, step.stage): step.params for step in row.provenance}
    for target, turn in row.turns():
        if turn.sha256 is None:
            continue
        is_recorded = (target, "tts") not in last
        made = json.loads(last[target, "import" if is_recorded else "tts"])
        words = None if "text_from" in made else compare_words(turn.text, turn.transcript or "", row.language)
        faults = judge_signal(Signal.model_validate(made["signal"]), words.words if words else None, limits)
        faults += judge_words(words, "", row.language, limits) if words else []
        if heard := last.get((target, "emotion")):
            faults += judge_emotion(turn.emotion, EmotionPrediction.model_validate_json(heard), limits)[1]
        if {fault.reason for fault in faults} - (source.forgiven if source and is_recorded else set()):
            return False
        if (mix := last.get((target, "mix"))) and not _sounds_are_offered(json.loads(mix), row.split, plan):
            return False
    return True


def _sounds_are_offered(mix: dict[str, list[dict[str, str]]], split: str, plan: BuildPlan) -> bool:
    """A sound that was taken out of its bank, perhaps for its licence, must leave the dataset too."""
    used = [(edit["source_sha256"], edit["licence"]) for edit in mix["edits"] if edit["source_sha256"]]
    return all(any((sound.sha256, sound.licence) == one for sound in plan.sounds[split]) for one in used)
