"""Hashes of what determined a row, so that a rebuild knows it from the shard alone.

Stored rows hold them. A new ingredient must add nothing to the hash of a row that does not use it.
"""

from typing import Any

from tonewright.backends.base import Backend
from tonewright.cues.render import mix_settings
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.schemas.base import digest
from tonewright.schemas.slot import Slot


def script_fingerprint(plan: BuildPlan, slot: Slot) -> str:
    parts: list[Any] = [(slot.split, slot.index, slot.seed, slot.language, slot.labels, slot.topic)]
    imported = plan.sources[slot.split][slot.index] if slot.given else None
    if imported is None or imported.needs_replies:
        prompts = [(prompt.id, prompt.sha256) for prompt in plan.prompts.for_slot(slot).values()]
        parts += [plan.recipe.fingerprint(), prompts, _as_recorded(plan.llms[slot.llm])]
        if plan.judge and plan.prompts.judge:
            parts += [_as_recorded(plan.judge), plan.prompts.judge.sha256, plan.spec.qc.on_contradiction]
    return digest(*parts, *([imported.fingerprint] if imported else []))


def speech_fingerprint(plan: BuildPlan, slot: Slot, is_reject: bool) -> str:
    """A witness rejects nothing, so a reject stays true whoever the witness is."""
    needs = plan.needs[slot.split]
    voices = [voice.model_dump(exclude_none=True) for voice in (*slot.user_voices, slot.assistant_voice)]
    engine = plan.tts[slot.tts] if needs.spoken else None
    used = (engine, plan.asr.for_language(slot.language), plan.listener)
    parts = [
        voices,
        [_as_recorded(backend) for backend in used if backend],
        plan.spec.splits[slot.split].drop_labels,
    ]
    parts += [{"witness": _as_recorded(plan.witness)}] if plan.witness and not is_reject else []
    parts += [mix_settings(plan.spec.cues, slot.language)] if needs.cues else []
    return digest(*parts)


def _as_recorded(backend: Backend) -> list[Any]:
    """A row also records these, so changing one rewrites the row, from the journal."""
    return [backend.fingerprint, backend.name, backend.family, backend.licence]
