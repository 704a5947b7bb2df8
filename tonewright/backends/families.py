"""Which families a model belongs to, whatever its size, host or quantisation."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from tonewright.schemas.dialogue import Step

WRONG_MODEL = "wrong_model"  # the outcome of a call that a model from the other side of a held-out split answered

# The first match is the family that a row records, so a fine-tune comes before its base and a speech model before its
# maker's LLM. Stored fingerprints hold that family: a change here must not alter it for a name that already matches.
_PATTERNS = {
    "cosyvoice": r"cosy-?voice",
    "kokoro": r"kokoro",
    "piper": r"piper",
    "qwen-tts": r"qwen.*tts",
    "gemini-tts": r"gemini.*tts",
    "openai-tts": r"\btts-1\b|gpt.*tts",
    "elevenlabs": r"\beleven",
    "f5-tts": r"\bf5-?tts",
    "xtts": r"\bxtts",
    "index-tts": r"\bindex-?tts",
    "fish-speech": r"fish-?speech|openaudio",
    "chatterbox": r"chatterbox",
    "orpheus": r"orpheus",
    "whisper": r"whisper",
    "sensevoice": r"sense-?voice",
    "paraformer": r"paraformer",
    "emotion2vec": r"emotion2vec",
    "deepseek": r"deep-?seek",
    "smollm": r"smol-?lm",
    "qwen": r"qwen|\bqwq",
    "llama": r"(?<!o)llama(?!.?cpp)",
    "mistral": r"(mi|mini|magi|code|dev)stral|mixtral",
    "gemini": r"gemini|gemma",
    "claude": r"claude",
    "gpt": r"\b(chat)?gpt(?!-?(neo|j\b|q))|\bo[134]\b",
    "phi": r"\bphi-?\d",
    "glm": r"\b(chat)?glm",
    "kimi": r"\bkimi|moonshot",
    "grok": r"\bgrok",
    "olmo": r"\bolmo",
    "granite": r"\bgranite",
    "command": r"\bcommand-[ra]",
}
_SOVITS = "gpt-sovits"  # a TTS that has nothing to do with OpenAI
_OPENAI_FINE_TUNE = re.compile(r"(?:^|/)ft:([^:]+):.*")  # ft:BASE:ORGANISATION:SUFFIX:ID
_NOT_A_MODEL = re.compile(r"[.:]ft-.*|llama-?(file|factory|server|swap)|gpt4all")  # an Azure suffix, and tools
_PLACEHOLDERS = ("", "default", "model", "local", "local-model", "unknown")  # served names that name nothing


def family_of(model: str, stated: str | None = None) -> str | None:
    """The one family that a row records: the stated one in our spelling, else the name's first, else None."""
    return next(iter(_shown(stated or model)), _tidy(stated) if stated else None)


def families_of(model: str, stated: str | None = None) -> frozenset[str]:
    """Every family of a model, such as both deepseek and qwen for DeepSeek-R1-Distill-Qwen-32B.

    A stated family overrides the name, unless the name shows it too. A model of no known family stands for itself.
    """
    shown = frozenset(_shown(model))
    if not stated:
        return shown or frozenset([model.lower()])
    given = frozenset(_shown(stated) or [_tidy(stated)])
    return given | shown if given & shown else given


def hashed_family(model: str, stated: str | None = None) -> str | None:
    """The family as fingerprints hold it. It misreads a few names, but stored rows and journals depend on it."""
    name = _tidy(stated or model)
    return next(iter(_matches(name)), name if stated else None)


class ModelUse(NamedTuple):
    """The model behind a call: what was asked for, its recorded family, and what the server said had answered."""

    model: str
    family: str | None
    is_stated: bool  # the spec gave the family
    served_model: str | None = None

    @classmethod
    def of(cls, step: Step) -> Self:
        return cls(step.model or "", step.family, '"family_stated": true' in step.params, step.served_model)

    @property
    def was_substituted(self) -> bool:
        """Whether the server named another model, rather than this one with a date, a path or a file type."""
        asked, served = (_tidy(name or "").rstrip("/").rsplit("/", 1)[-1] for name in (self.model, self.served_model))
        return served not in _PLACEHOLDERS and asked not in _tidy(self.served_model or "") and served not in asked

    def families(self, known: Mapping[str, frozenset[str]]) -> frozenset[str]:
        """Those of the model that was asked for, and of any other that answered. `known` is from `known_models`."""
        return (self.asked_families() | self.served_families(known)) - {""}

    def asked_families(self) -> frozenset[str]:
        if self.family in (None, hashed_family(self.model)):
            return families_of(self.model)
        recorded = families_of(self.model, self.family)
        return recorded if self.is_stated else recorded.union(_shown(self.model))

    def served_families(self, known: Mapping[str, frozenset[str]]) -> frozenset[str]:
        """Empty unless another model answered than was asked for."""
        served = (self.served_model or "").lower()
        if served in (self.model.lower(), *_PLACEHOLDERS):
            return frozenset()
        answered = known.get(served) or families_of(served)
        # A server may add a date or a path to the name of the very model whose family was stated.
        return frozenset() if self.is_stated and answered == families_of(self.model) else answered


def known_models(uses: Iterable[ModelUse]) -> dict[str, frozenset[str]]:
    """The families of each model name in use, for when another endpoint answers under that name."""
    known: dict[str, frozenset[str]] = {}
    for use in uses:
        known[use.model.lower()] = known.get(use.model.lower(), frozenset()) | use.asked_families()
    return known


def _tidy(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(" ", "-")


def _shown(name: str) -> list[str]:
    name = _NOT_A_MODEL.sub("", _OPENAI_FINE_TUNE.sub(r"/\1", _tidy(name)))
    return [_SOVITS] if re.search("gpt-?sovits", name) else _matches(name)


def _matches(name: str) -> list[str]:
    # The last part first: a host such as "deepseek-ai/" or "openai/" says less than the model's own name.
    for part in (name.rsplit("/", 1)[-1], name):
        if found := [family for family, pattern in _PATTERNS.items() if re.search(pattern, part)]:
            return found
    return []
