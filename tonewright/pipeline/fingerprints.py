"""Hashes of what determined a row, so that a rebuild knows it from the shard alone.

Stored rows hold them. A new ingredient must add nothing to the hash of a row that does not use it.
"""

from typing import Any

from tonewright.backends.base import Backend
from tonewright.pipeline.blueprint import Blueprint
from tonewright.pipeline.mixer import mix_settings
from tonewright.schemas.base import digest
from tonewright.schemas.slot import Slot


def script_fingerprint(blueprint: Blueprint, slot: Slot) -> str:
    parts: list[Any] = [(slot.split, slot.index, slot.seed, slot.language, slot.labels, slot.topic)]
    imported = blueprint.sources[slot.split][slot.index] if slot.given else None
    if imported is None or imported.needs_replies:
        prompts = [(prompt.id, prompt.sha256) for prompt in blueprint.prompts.for_slot(slot).values()]
        parts += [blueprint.recipe.fingerprint(), prompts, _as_recorded(blueprint.llms[slot.llm])]
        if blueprint.judge and blueprint.prompts.judge:
            parts += [_as_recorded(blueprint.judge), blueprint.prompts.judge.sha256, blueprint.spec.qc.on_contradiction]
    return digest(*parts, *([imported.fingerprint] if imported else []))


def speech_fingerprint(blueprint: Blueprint, slot: Slot, is_reject: bool) -> str:
    """A witness rejects nothing, so a reject stays true whoever the witness is."""
    needs = blueprint.needs[slot.split]
    voices = [voice.model_dump(exclude_none=True) for voice in (*slot.user_voices, slot.assistant_voice)]
    engine = blueprint.tts[slot.tts] if needs.spoken else None
    used = (engine, blueprint.asr.for_language(slot.language), blueprint.listener)
    parts = [
        voices,
        [_as_recorded(backend) for backend in used if backend],
        blueprint.spec.splits[slot.split].drop_labels,
    ]
    parts += [{"witness": _as_recorded(blueprint.witness)}] if blueprint.witness and not is_reject else []
    parts += [mix_settings(blueprint.spec.cues, slot.language)] if needs.cues else []
    return digest(*parts)


def _as_recorded(backend: Backend) -> list[Any]:
    """A row also records these, so changing one rewrites the row, from the journal."""
    return [backend.fingerprint, backend.name, backend.family, backend.licence]
