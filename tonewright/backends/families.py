"""Which family a model belongs to, whatever its size, host or quantisation."""

import re

# The first match wins, so a fine-tune comes before its base and a speech model before its maker's LLM.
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


def family_of(model: str, stated: str | None = None) -> str | None:
    """The stated family in our spelling, else the one that the name gives away, else None."""
    name = (stated or model).strip().lower().replace("_", "-").replace(" ", "-")
    # The last part first: a host such as "deepseek-ai/" or "openai/" says less than the model's own name.
    for part in (name.rsplit("/", 1)[-1], name):
        for family, pattern in _PATTERNS.items():
            if re.search(pattern, part):
                return family
    return name if stated else None
