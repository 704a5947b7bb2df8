"""What the page shows of one dialogue or reject, beyond the row itself."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tonewright.audit.rewordings import RefusedRewording, earlier_wording_steps, new_words, refused_rewording
from tonewright.schemas.dialogue import Dialogue, Reject, Step
from tonewright.schemas.step_params import Change, EditParams
from tonewright.web.report.briefs import reply_briefs, situation_facts
from tonewright.web.report.marks import MarkedErrors, marked_errors

_MOST_STEPS = 200
_FINE = ("passed", "recorded")


@dataclass(frozen=True)
class Card:
    """One row of the page's sample. `errors` and `briefs` are by `Step.target`."""

    row: Dialogue
    facets: dict[str, str | None]  # the values that the sample can be filtered by
    errors: dict[str, MarkedErrors | None]
    situation: dict[str, str]
    briefs: dict[str, str]
    edits: list[Change]
    refused: RefusedRewording | None
    steps: list[tuple[int, Step, bool]]  # each with its number, and whether it concerns an earlier wording


def card_for(row: Dialogue) -> Card:
    reason, earlier = row.reason if isinstance(row, Reject) else None, earlier_wording_steps(row.provenance)
    # Of very many steps, the failures are kept first, and then the latest.
    places = sorted(range(len(row.provenance)), key=lambda at: (row.provenance[at].outcome in _FINE, -at))
    edits = _edits(row)
    return Card(
        row=row,
        facets=_facets(row),
        errors={target: marked_errors(row, target, turn) for target, turn in row.turns()},
        situation=situation_facts(row),
        briefs={} if any(edit.field == "grade" for edit in edits) else reply_briefs(row),  # plans go by grade
        edits=edits,
        refused=refused_rewording(row.provenance, reason),
        steps=[(at + 1, row.provenance[at], at in earlier) for at in sorted(places[:_MOST_STEPS])],
    )


def step_note(step: Step) -> str:
    """What a step said or found, and why it failed."""
    params = parsed(step.params)
    if not isinstance(params, dict):
        return ""
    if step.stage in ("emotion", "witness") and "emotion" in params:
        return f"heard {params.get('emotion') or 'nothing certain'}"
    if step.stage == "mix" and isinstance(arguments := params.get("arguments"), dict):
        return f"{params.get('edit')}: {', '.join(f'{name} {value}' for name, value in arguments.items())}"
    words = new_words(step) or params.get("transcript") or params.get("text")
    notes = [words and f"“{words}”", params.get("fault")]
    origin = f"prompt {step.prompt}" if step.prompt else step.source or step.voice or ""
    return " ".join(str(note) for note in notes if note) or origin


def parsed(text: str | None) -> Any:
    """JSON from a model or an import, or its text where it is not JSON."""
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text


def indented(text: str) -> str:
    value = parsed(text)
    return value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)


def _facets(row: Dialogue) -> dict[str, str | None]:
    def generator(stage: str) -> str | None:
        return next((step.generator for step in row.provenance if step.stage == stage), None)

    return {
        "Outcome": ("dropped" if row.is_dropped else "rejected") if isinstance(row, Reject) else "accepted",
        "Reason": row.reason if isinstance(row, Reject) else None,
        "Split": row.split,
        "Recipe": row.recipe,
        "Emotion": row.query.emotion or row.query.semantic_emotion,
        "Channel": row.query.channel,
        "Task": row.task,
        "Variant": row.variant,
        "Language": row.language,
        "LLM": generator("llm"),
        "TTS": generator("tts"),
        "Source": generator("import"),
    }


def _edits(row: Dialogue) -> list[Change]:
    changes = []
    for step in row.provenance:
        with suppress(ValueError):
            changes += step.read(EditParams).changes if step.stage == "edit" else []
    return changes
