"""Give the assistant one voice, which is what a speaking model is trained on."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

from tonewright.config.loader import SpecFile
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.schemas.base import suggest
from tonewright.schemas.settings import Voice
from tonewright.tts.base import SpeechEngine

Assistants = dict[str, dict[str, dict[str, str]]]  # split -> TTS -> language -> the name of a voice
_FEWEST_USER_VOICES = 2


def named_voices(file: SpecFile, engines: dict[str, SpeechEngine], in_use: set[str]) -> dict[str, Voice]:
    """The voice that `assistant.voice` names for each TTS in use."""
    named, found = file.spec.assistant.voice, {}
    for tts, name in (dict.fromkeys(in_use, named) if isinstance(named, str) else named or {}).items():
        if tts not in engines:
            raise file.error(("assistant", "voice", tts), f"'{tts}' is not in `tts`; {suggest(tts, engines)}")
        if tts in in_use:
            voices = {voice.name: voice for voice in engines[tts].voices}
            if name not in voices:
                hint = " To give each TTS its own, write a mapping from TTS to voice." if len(in_use) > 1 else ""
                raise file.error(
                    ("assistant", "voice"), f"'{tts}' has no voice '{name}'; {suggest(name, voices)}{hint}"
                )
            found[tts] = voices[name]
    return found


def with_assistant(
    sampler: SlotSampler, needs: SplitRequirements, named: dict[str, Voice], by_default: bool, published: Assistants
) -> SlotSampler:
    """The sampler with an assistant's voice for each TTS and language.

    It is the named voice where that speaks the language. Otherwise, `by_default`, it is the one that the split
    was `published` with, or else its first voice that the users can spare.
    """
    chosen: dict[tuple[str, str], Voice] = {}
    for tts in sampler.voices:
        for language in sorted(needs.assistants):
            if tts in named and named[tts].language in (None, language):
                chosen[tts, language] = named[tts]
            elif by_default or tts in named:
                earlier = published.get(sampler.split, {}).get(tts, {}).get(language)
                for voice in sorted(sampler.assistants(tts, language), key=lambda voice: voice.name != earlier):
                    trial = replace(sampler, assistant_voices=chosen | {(tts, language): voice})
                    if voice.age != "child" and _has_users(trial, needs):
                        chosen[tts, language] = voice
                        break
    return replace(sampler, assistant_voices=chosen)


def default_assistants(samplers: Iterable[SlotSampler], named: dict[str, Voice], published: Assistants) -> Assistants:
    """The `published` choices, with those that these samplers made where the spec names no voice."""
    merged = deepcopy(published)
    for sampler in samplers:
        for (tts, language), voice in sampler.assistant_voices.items():
            if voice != named.get(tts):
                merged.setdefault(sampler.split, {}).setdefault(tts, {})[language] = voice.name
    return merged


def _has_users(sampler: SlotSampler, needs: SplitRequirements) -> bool:
    return all(
        sampler.users(tts, language, dict(traits)) and len(sampler.users(tts, language, {})) >= _FEWEST_USER_VOICES
        for tts in sampler.voices
        for language, traits in needs.users
        if any(chosen == tts for chosen, _ in sampler.assistant_voices)
    )
