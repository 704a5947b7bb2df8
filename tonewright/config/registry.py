"""From a spec's `kind` to its class. Other packages add kinds through `tonewright.<role>` entry points."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from tonewright.schemas.base import suggest
from tonewright.schemas.settings import BackendSettings, Settings

_BUILT_IN: dict[str, dict[str, str]] = {
    "check": {},
    "speaker": {"resemblyzer": "tonewright.qc.speaker.resemblyzer:Resemblyzer", "none": ""},
    "quality": {"dnsmos": "tonewright.qc.quality.dnsmos:DNSMOS", "none": ""},
    "recipe": {
        "graded": "tonewright.recipes.graded:Graded",
        "cued": "tonewright.recipes.cued:Cued",
        "contrast": "tonewright.recipes.contrast:Contrast",
        "trajectory": "tonewright.recipes.trajectory:Trajectory",
        "control": "tonewright.recipes.control:Control",
    },
    "llm": {"embedded": "tonewright.llm.embedded:EmbeddedLLM", "openai": "tonewright.llm.openai_compatible:OpenAILLM"},
    "tts": {
        "kokoro": "tonewright.tts.kokoro.engine:Kokoro",
        "piper": "tonewright.tts.piper:Piper",
        "cosyvoice": "tonewright.tts.cosyvoice.engine:CosyVoice",
        "openai": "tonewright.tts.openai_compatible:OpenAITTS",
    },
    "asr": {
        "whisper": "tonewright.qc.asr.whisper:Whisper",
        "openai": "tonewright.qc.asr.openai_compatible:OpenAIASR",
        "funasr": "tonewright.qc.asr.funasr:FunASRTranscriber",
    },
    "emotion": {
        "embedded": "tonewright.qc.emotion.embedded:EmbeddedListener",
        "emotion2vec": "tonewright.qc.emotion.emotion2vec:Emotion2vec",
        "funasr": "tonewright.qc.emotion.sensevoice:SenseVoiceListener",
        "none": "",
    },
}


def class_for(role: str, kind: str) -> Any:
    """The class, or None for a kind that switches the role off."""
    kinds = _BUILT_IN[role]
    if kind not in kinds:
        kinds = {point.name: point.value for point in entry_points(group=f"tonewright.{role}")} | kinds
    if kind not in kinds:
        raise LookupError(f"unknown kind '{kind}'; {suggest(kind, kinds)}")
    return resolve_name(kinds[kind]) if kinds[kind] else None


def settings_for(role: str, kind: str) -> type[Settings]:
    found = class_for(role, kind)
    return found.Settings if found else BackendSettings


def create(role: str, settings: Settings, name: str | None = None) -> Any:
    found = class_for(role, settings.kind)
    return found(name or settings.kind, settings) if found else None
