"""A bank of reference clips for an engine that clones: one voice a speaker."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.warning import warn_once
from tonewright.schemas.base import digest
from tonewright.schemas.settings import Voice
from tonewright.tts.voice_bank.files import Reference, read_references

_MIN_RATE, _MIN_SECONDS, _MAX_SECONDS = 16_000, 1, 30
_BEST_SECONDS = 7.5  # CosyVoice's makers advise 5 to 10
_MAX_CLIPS = 3  # of a speaker's clips in one emotion and language: one for each default take


@dataclass(frozen=True)
class Speaker:
    """One person in a voice bank, with the reference clips chosen for cloning."""

    voice: Voice  # its `emotions` are those that it has a clip of
    references: list[Reference]  # the best first

    def clips(self, emotion: str, language: str) -> list[Reference]:
        """Return the clips of an emotion, only those in `language` if there are any."""
        found = [clip for clip in self.references if clip.emotion == emotion]
        return [clip for clip in found if clip.language == language] or found

    def clips_to_clone(self, emotion: str | None, language: str) -> list[Reference]:
        """Return the clips of an emotion, or the neutral ones if there are none."""
        return self.clips(emotion or "neutral", language) or self.clips("neutral", language)


def read_bank(path: Path) -> dict[str, Speaker]:
    """Return the bank's speakers by voice name. None depends on the others, or on the order of the rows."""
    by_person = defaultdict(list)
    for reference in read_references(path):
        by_person[reference.person].append(reference)
    owners: dict[str, Reference] = {}
    speakers = [_speaker(references, owners) for _, references in sorted(by_person.items())]
    return {speaker.voice.name: speaker for speaker in speakers}


def _speaker(references: list[Reference], owners: dict[str, Reference]) -> Speaker:
    kept, name = _best_clips(references), min(clip.speaker for clip in references)
    if not any(clip.emotion == "neutral" for clip in kept):
        raise BadInput(f"{kept[0].place}: '{name}' has no neutral clip. Add one, with `emotion` neutral or blank.")
    languages = {clip.language for clip in kept}
    voice = Voice(
        name=name,
        gender=_single_value(references, "gender"),
        age=_single_value(references, "age"),
        language=languages.pop() if len(languages) == 1 else None,
        emotions=sorted({clip.emotion for clip in kept}),
        # Never None, or the card would show only the model's licence for a cloned voice.
        licence="; ".join(sorted({clip.licence or "not stated" for clip in kept})),
        revision=digest([(_unshared_hash(clip, owners), clip.text, clip.emotion, clip.language) for clip in kept])[:16],
    )
    return Speaker(voice, kept)


def _best_clips(references: list[Reference]) -> list[Reference]:
    """Keep the best few clips of each emotion and language. An unusable clip is an error only if there is no other."""
    groups = defaultdict(list)
    for clip in references:
        groups[clip.emotion, clip.language or ""].append(clip)
    kept = []
    for _, clips in sorted(groups.items()):
        fit = [clip for clip in clips if not _why_unusable(clip)]
        for clip in filter(_why_unusable, clips):
            if not fit:
                raise BadInput(f"{clip.place}: {clip.name} {_why_unusable(clip)}")
            warn_once(f"{clip.place}: passing over {clip.name}, which {_why_unusable(clip)}")
        kept += sorted(fit, key=lambda clip: (not clip.text, abs(clip.seconds - _BEST_SECONDS), clip.name))[:_MAX_CLIPS]
    return kept


def _why_unusable(clip: Reference) -> str | None:
    if clip.rate < _MIN_RATE:
        return f"is sampled at {clip.rate} Hz. Use a recording made at {_MIN_RATE} Hz or more."
    if not _MIN_SECONDS <= clip.seconds <= _MAX_SECONDS:
        return f"lasts {clip.seconds:.1f} s. Use one of {_MIN_SECONDS} to {_MAX_SECONDS} s; 5 to 10 s is best."
    if clip.emotion != "neutral" and not clip.text:
        return "has no transcript, without which its emotion cannot be copied. Give its exact words."
    return None


def _single_value(references: list[Reference], column: str) -> str | None:
    stated = {getattr(clip, column): clip for clip in references if getattr(clip, column)}
    if len(stated) > 1:
        (one, first), (other, second), *_ = stated.items()
        raise BadInput(
            f"{second.place}: '{second.speaker}' is {other} here, but {one} for {first.name}. "
            f"Give each speaker one `{column}`."
        )
    return next(iter(stated), None)


def _unshared_hash(clip: Reference, owners: dict[str, Reference]) -> str:
    """Hash a recording, refusing one that two speakers share, as it could leak into a held-out split."""
    sha256 = hashlib.sha256(clip.read()).hexdigest()
    if (first := owners.setdefault(sha256, clip)).person != clip.person:
        raise BadInput(
            f"{clip.place}: {clip.name} is given to '{clip.speaker}', but the same recording, {first.name}, "
            f"is given to '{first.speaker}'. Give them one `speaker`, or remove one."
        )
    return sha256
