"""How the configured checkers do on speech that people have labelled, and the limits that would suit it."""

from collections import Counter
from pathlib import Path
from typing import Any

from tonewright.backends.gateway import ModelCall, ModelGateway
from tonewright.config import registry
from tonewright.diagnostics.accuracy import Measured, emotion_accuracy, word_accuracy
from tonewright.diagnostics.clip_list import ListedClip, read_recordings, run_over
from tonewright.diagnostics.suggestions import notes, suggested_limits
from tonewright.errors import BadInput
from tonewright.qc.base import EmotionPrediction, Listener
from tonewright.qc.checker import ClipChecker
from tonewright.qc.gate import Fault, judge_signal
from tonewright.qc.text.words import compare_words
from tonewright.schemas.spec import Spec, Thresholds

# Every clip with any sound is measured, since the limits are what is in question.
_ANY_SOUND = Thresholds(max_clipped=1, max_silence=1e6, min_seconds_per_word=0, max_seconds_per_word=1e6)


def calibrate_manifest(manifest: Path, spec: Spec) -> dict[str, Any]:
    recordings = read_recordings(manifest, spec.languages[0], any_emotion=True)
    asr, listener = registry.create("asr", spec.qc.asr), registry.create("emotion", spec.qc.emotion)
    witness = registry.create("emotion", spec.qc.witness, "witness")
    if not any(recording.text or (recording.emotion and (listener or witness)) for recording in recordings):
        raise BadInput(f"{manifest} has nothing to compare with. Give `text`, or `emotion` and a listener under `qc`.")

    def measure(gateway: ModelGateway, recording: ListedClip) -> Measured | Fault:
        if isinstance(sample := recording.sample(), Fault):
            return sample
        if silent := judge_signal(sample.signal, None, _ANY_SOUND):
            return silent[0]

        def listen(stage: str, by: Listener | None) -> EmotionPrediction | None:
            if by is None or sample.emotion is None:
                return None
            return gateway.run(ModelCall(stage, by, sample.sha256, EmotionPrediction), lambda: by.listen(sample.load()))

        transcript = (
            ClipChecker(gateway, asr, None, _ANY_SOUND).inspect(sample, recording.name).findings.get("transcript")
        )
        words = (
            compare_words(sample.text, transcript, sample.language) if sample.text and transcript is not None else None
        )
        heard = listen("emotion", listener), listen("witness", witness)
        return Measured(sample.language, sample.emotion, sample.signal, words, *heard)

    backends = [backend for backend in (asr, listener, witness) if backend]
    results = list(zip(recordings, run_over(recordings, backends, spec.limits.cost, measure), strict=True))
    clips = [found for _, found in results if isinstance(found, Measured)]
    skipped = [{"audio": r.name, "reason": f.reason, "detail": f.detail} for r, f in results if isinstance(f, Fault)]
    if not clips:
        raise BadInput(f"No clip of {manifest} can be measured; of the first, {skipped[0]['detail']}. Mend `audio`.")

    words = word_accuracy(clips, spec.qc)
    for language, figures in words.items():
        ran = any(r.language == language and r.text and r.transcript is None for r in recordings)
        figures["model"] = asr.for_language(language).identity.model if ran else None
    suggested = suggested_limits(clips)
    report = {
        "clips": len(clips),
        "skipped": skipped,
        **_verdicts(clips, spec.qc),
        "words": words,
        "emotion": _named(listener, emotion_accuracy([(clip.emotion, clip.heard) for clip in clips])),
        "witness": _named(witness, emotion_accuracy([(clip.emotion, clip.witnessed) for clip in clips])),
        "agreement": _agreement(clips),
        "suggested": suggested,
        "with_suggested": _verdicts(clips, spec.qc.model_copy(update=suggested)),
    }
    return report | {"notes": notes(report)}


def _verdicts(clips: list[Measured], limits: Thresholds) -> dict[str, Any]:
    faults = [clip.faults(limits) for clip in clips]
    reasons = Counter(fault.reason for found in faults for fault in found)
    return {"passed": faults.count([]), "reasons": dict(reasons.most_common())}


def _named(listener: Listener | None, figures: dict[str, Any] | None) -> dict[str, Any] | None:
    return {"model": listener.identity.model, **figures} if listener and figures else None


def _agreement(clips: list[Measured]) -> float | None:
    """How often the two listeners name one emotion. Two abstentions are no agreement."""
    pairs = [(clip.heard.emotion, clip.witnessed.emotion) for clip in clips if clip.heard and clip.witnessed]
    return round(sum(one is not None and one == other for one, other in pairs) / len(pairs), 4) if pairs else None
