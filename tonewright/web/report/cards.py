"""What the page shows of one dialogue or reject, beyond the row itself."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from tonewright.qc.text.words import compared_tokens
from tonewright.schemas.dialogue import Dialogue, Reject, Step, Turn

_LONGEST_COMPARED = 2000  # characters
_BETWEEN_CHARACTERS = re.compile(r"(?<=[\u3040-\u9fff]) (?=[\u3040-\u9fff])")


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
    wanted, heard = compared_tokens(script, transcript, language)
    stretches = []
    for change, *span in SequenceMatcher(None, wanted, heard, autojunk=False).get_opcodes():
        ours, theirs = wanted[span[0] : span[1]], heard[span[2] : span[3]]
        stretches += [("same", ours)] if change == "equal" else [("missed", ours), ("extra", theirs)]
    return [(kind, _joined(words)) for kind, words in stretches if words]


def _joined(words: list[str]) -> str:
    return _BETWEEN_CHARACTERS.sub("", " ".join(words))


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
