"""A dialogue as separate clips with their labels, for the formats that hold a speech corpus."""

import json
from collections.abc import Iterator
from typing import Any

from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item
from tonewright.export.targets import Reply, answer

_OF_ROW = ("group", "recipe", "task", "variant", "topic", "language")
_OF_TURN = (
    *("role", "text", "voice", "emotion", "semantic_emotion", "heard_emotion"),
    *("age", "gender", "event", "rate", "volume", "scene", "channel", "rationale", "tool_calls"),
)


def utterances(item: Item) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each clip's turn name and fields, with None where one does not apply. The query has the dialogue's own."""
    row = item.row
    if not item.clips:
        raise LeftOut("no_query_audio")
    try:
        replies = answer(row)
    except LeftOut:
        replies = list[Reply]()
    asked = [question.model_dump() for question in row.questions]
    whole = {
        "reply": replies[-1].turn.text if replies else None,
        "think": row.think,
        "tools": row.tools,
        "questions": json.dumps(asked, ensure_ascii=False) if asked else None,
    }
    for target, turn in row.turns():
        if target not in item.clips:
            item.notes.add("turn_without_audio")
            continue
        fields = {"dialogue_id": row.id, "turn": target}
        fields |= {name: getattr(turn, name) for name in _OF_TURN} | {name: getattr(row, name) for name in _OF_ROW}
        standing = {"grade": turn.grade, "is_target": any(reply.target == target for reply in replies)}
        yield target, {**fields, **standing, **(whole if target == "query" else dict.fromkeys(whole))}
