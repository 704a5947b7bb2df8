"""What the page shows of one dialogue or reject, beyond the row itself."""

import json
from typing import Any

from tonewright.qc.text.words import align_words
from tonewright.schemas.dialogue import Dialogue, Reject, Step, Turn

_LONGEST_COMPARED = 2000  # characters


def facets(row: Dialogue) -> dict[str, str | None]:
    """The values that the sample can be filtered by."""

    def generator(stage: str) -> str | None:
        return next((step.generator for step in row.provenance if step.stage == stage), None)

    return {
        "Outcome": "rejected" if isinstance(row, Reject) else "accepted",
        "Split": row.split,
        "Emotion": row.query.emotion or row.query.semantic_emotion,
        "Task": row.task,
        "Variant": row.variant,
        "Language": row.language,
        "LLM": generator("llm"),
        "TTS": generator("tts"),
        "Source": generator("import"),
        "Reason": row.reason if isinstance(row, Reject) else None,
    }


def differences(turn: Turn, language: str) -> list[tuple[str, str]]:
    """Align a turn's text with its transcript, as stretches that are the same, missed or extra."""
    if not turn.error_rate or turn.transcript is None:
        return []
    script, transcript = turn.text[:_LONGEST_COMPARED], turn.transcript[:_LONGEST_COMPARED]
    stretches, done = [], 0
    for (start, end), heard in align_words(script, transcript, language).stretches:
        stretches += [("same", script[done:start]), ("missed", script[start:end]), ("extra", transcript[slice(*heard)])]
        done = end
    stretches.append(("same", script[done:]))
    return [(kind, words.strip()) for kind, words in stretches if words.strip()]


def step_note(step: Step) -> str:
    """What a step found, or why it failed."""
    params = parsed(step.params)
    if not isinstance(params, dict):
        return ""
    if step.stage in ("emotion", "witness") and "emotion" in params:
        return f"heard {params.get('emotion') or 'nothing certain'}"
    if step.stage == "mix" and isinstance(arguments := params.get("arguments"), dict):
        return f"{params.get('edit')}: {', '.join(f'{name} {value}' for name, value in arguments.items())}"
    return str(params.get("fault") or params.get("transcript") or step.prompt or step.source or step.voice or "")


def parsed(text: str | None) -> Any:
    """JSON from a model or an import, or its text where it is not JSON."""
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text


def indented(text: str) -> str:
    value = parsed(text)
    return value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)
