"""`tonewright calibrate`: how the checks do on speech that people have labelled, and the limits that would suit it."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from tonewright.backends.gateway import ModelGateway
from tonewright.config.checks import Checks
from tonewright.diagnostics.accuracy import Measured, added_check_figures, emotion_accuracy, word_accuracy
from tonewright.diagnostics.clip_list import ListedClip, read_recordings, run_over
from tonewright.diagnostics.scores import quality_figures, speaker_figures, with_references
from tonewright.diagnostics.suggestions import notes, suggested_limits
from tonewright.errors import BadInput
from tonewright.qc.checker import Checker, no_audio
from tonewright.qc.checks.emotion import EmotionCheck
from tonewright.qc.checks.signal import signal_faults
from tonewright.qc.verdict import Fault
from tonewright.schemas.spec import Spec, Thresholds

_NO_SPEAKERS = "To calibrate `qc.speaker`, give a `speaker` column, and two clips or more of each speaker."


def calibrate_manifest(manifest: Path, spec: Spec) -> dict[str, Any]:
    recordings, checks = read_recordings(manifest, spec.languages[0], any_emotion=True), Checks(spec.qc)
    added = [check for check in checks.clips if check in checks.added]
    if not (
        added or checks.scores or any(r.text or (r.emotion and (checks.emotion or checks.witness)) for r in recordings)
    ):
        raise BadInput(f"{manifest} has nothing to compare with. Give `text`, or `emotion` and set `qc.emotion`.")

    def measure(gateway: ModelGateway, recording: ListedClip) -> Measured | Fault:
        """Every clip with any sound is measured by every check, since the limits are what is in question."""
        if isinstance(sample := recording.sample(), Fault):
            return sample
        if silent := [fault for fault in signal_faults(sample.signal, None, Thresholds()) if fault.reason == "silent"]:
            return silent[0]
        wanted = [
            c for c in checks.clips if c.applies_to(sample) and (sample.emotion or not isinstance(c, EmotionCheck))
        ]
        measurements = {check.name: Checker(gateway, wanted).measure(check, sample) for check in wanted}
        return Measured(replace(sample, load=no_audio), measurements, recording.speaker)

    results = list(zip(recordings, run_over(recordings, checks.backends, spec.limits.cost, measure), strict=True))
    clips = with_references([found for _, found in results if isinstance(found, Measured)])
    skipped = [{"audio": r.name, "reason": f.reason, "detail": f.detail} for r, f in results if isinstance(f, Fault)]
    if not clips:
        raise BadInput(f"No clip of {manifest} can be measured; of the first, {skipped[0]['detail']}. Mend `audio`.")

    words = word_accuracy(clips, spec.qc)
    for language, figures in words.items():
        ran = any(r.language == language and r.text and r.transcript is None for r in recordings)
        figures["model"] = checks.words.backend.for_language(language).identity.model if ran else None
    speaker, quality = speaker_figures(clips), quality_figures(clips)
    suggested = suggested_limits(clips)
    suggested |= {"min_speaker_similarity": speaker["limit"]} if speaker else {}
    suggested |= {"min_quality": quality["limit"]} if quality else {}
    report = {
        "clips": len(clips),
        "skipped": skipped,
        **_verdicts(clips, checks),
        "words": words,
        "emotion": _emotion_figures(clips, checks.emotion),
        "witness": _emotion_figures(clips, checks.witness),
        "agreement": _agreement(clips),
        "speaker": speaker,
        "quality": quality,
        "checks": {check.name: added_check_figures(clips, check) for check in added},
        "suggested": suggested,
        "with_suggested": _verdicts(clips, Checks(spec.qc.model_copy(update=suggested))),
    }
    return report | {"notes": notes(report) + ([_NO_SPEAKERS] if checks.speaker and not speaker else [])}


def _verdicts(clips: list[Measured], checks: Checks) -> dict[str, Any]:
    faults = [clip.faults(checks.clips) for clip in clips]
    reasons = Counter(fault.reason for found in faults for fault in found)
    return {"passed": faults.count([]), "reasons": dict(reasons.most_common())}


def _emotion_figures(clips: list[Measured], check: EmotionCheck | None) -> dict[str, Any] | None:
    figures = check and emotion_accuracy([(clip.sample.emotion, clip.prediction(check.name)) for clip in clips])
    return {"model": check.backend.identity.model, **figures} if check and figures else None


def _agreement(clips: list[Measured]) -> float | None:
    """How often the two classifiers name the same emotion. Two abstentions are no agreement."""
    both = [(clip.prediction("emotion"), clip.prediction("witness")) for clip in clips]
    pairs = [(one.emotion, other.emotion) for one, other in both if one and other]
    return round(sum(one is not None and one == other for one, other in pairs) / len(pairs), 4) if pairs else None
