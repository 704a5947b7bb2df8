"""Hashes of what determined a row's words and speech, so that a rebuild knows the row from its shard alone.

Stored rows hold them. A new ingredient must add nothing to the hash of a row that does not use it.
"""

from typing import Any

from tonewright.backends.base import Backend
from tonewright.cues.channel import VERSION as CHANNEL_VERSION
from tonewright.cues.render import mix_settings
from tonewright.pipeline.planning.channels import channel_of
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.schemas.base import digest
from tonewright.schemas.slot import Slot


def script_fingerprint(plan: BuildPlan, slot: Slot) -> str:
    split, part, backends = plan.splits[slot.split], plan.part(slot), plan.backends
    parts: list[Any] = [(slot.split, slot.index, slot.seed, slot.language, slot.labels, slot.topic)]
    imported = split.source_rows[slot.position] if slot.given else None
    if imported is None or imported.needs_replies:
        prompts = [(prompt.id, prompt.sha256) for prompt in part.prompts.in_language(slot.language).values()]
        parts += [part.recipe.fingerprint(), prompts, _as_recorded(backends.llms[slot.llm])]
        parts += [part.recipe.briefing.fingerprint(slot)] if part.recipe.takes_brief(slot) else []
        if backends.judge and (judge_prompt := plan.judge_prompt_for(part, slot.language)):
            parts += [_as_recorded(backends.judge), judge_prompt.sha256, plan.spec.qc.on_contradiction]
    parts += [_as_recorded(check.backend) for check in backends.checks.scripts if check in backends.checks.added]
    return digest(*parts, *([imported.fingerprint] if imported else []))


def speech_fingerprint(plan: BuildPlan, slot: Slot, gating_only: bool) -> str:
    """A check that only records rejects nothing, so a reject's fingerprint is `gating_only`."""
    split, checks = plan.splits[slot.split], plan.backends.checks
    voices = [voice.model_dump(exclude_none=True) for voice in (*slot.user_voices, slot.assistant_voice)]
    engine = plan.backends.tts[slot.tts] if split.requirements.spoken else None
    used = (engine, checks.words.backend.for_language(slot.language), checks.emotion and checks.emotion.backend)
    parts = [voices, [_as_recorded(backend) for backend in used if backend], split.settings.drop_labels]
    # The speaker and quality scores stay out, as each is judged from its own step and may be added at any time.
    for check in checks.clips:
        if check not in (checks.signal, checks.words, checks.emotion, *checks.scores) and (
            check.gates or not gating_only
        ):
            parts += [{check.name: _as_recorded(check.backend)}]
    parts += [mix_settings(plan.spec.cues, slot.language)] if plan.part(slot).requirements.cues else []
    parts += [{"channel": [channel, CHANNEL_VERSION]}] if (channel := channel_of(plan, slot)) else []
    return digest(*parts)


def _as_recorded(backend: Backend) -> list[Any]:
    """A row also records the name, family and licence, so changing one rewrites the row, from the journal."""
    return [backend.fingerprint, backend.name, backend.hashed_family, backend.licence]
