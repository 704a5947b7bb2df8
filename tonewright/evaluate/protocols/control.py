"""`control`: LUCY's accuracy of the reply's emotion, and of its function calls."""

import json
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from tonewright.evaluate.protocols.base import ItemResult, Protocol, Scores
from tonewright.evaluate.replies import AllReplies, ModelReply, Unreadable, Unscored
from tonewright.evaluate.rows import EvalRow
from tonewright.schemas.labels import EMOTIONS, QUERY_EMOTIONS, canonical


class ControlProtocol(Protocol):
    """Scores whether a reply has the emotion, or makes the function calls, that the user asked for."""

    columns = ("audio", "heard_emotion", "tool_calls", "text")
    needs = "a function call or a reply with an emotion, which the `control` recipe makes"

    def prepare(self, replies: AllReplies, writers: set[str]) -> None:
        self._any_calls = any("tool_calls" in reply.cells for reply in replies)
        self._named = {canonical(reply.cells.get("heard_emotion", "")) for reply in replies}
        # An emotion classifier reveals its labels only in a prediction.
        self._known: set[str] = set(EMOTIONS)
        for reply in (reply for reply in replies if "audio" in reply.cells and "heard_emotion" not in reply.cells):
            with suppress(Unreadable, Unscored):
                self._known = set(self.models.listen(reply).scores)
                return

    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        if _expected_calls(row):
            return {1: {"task": row.task}}
        if emotion := _expected_emotion(row):
            return {1: {"task": row.task, "emotion": emotion, "task_and_emotion": f"{row.task}/{emotion}"}}
        return {}

    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult:
        if expected := _expected_calls(row):
            if not self._any_calls:
                self.warnings.add("No reply has `tool_calls`, so every function call counts as not made.")
            made = _calls(reply.cells.get("tool_calls", "[]"))
            scores: Scores = {
                "tool_accuracy": sorted(name for name, _ in made) == sorted(name for name, _ in expected),
                "call_accuracy": Counter(map(_comparable, made)) == Counter(map(_comparable, expected)),
            }
            return ItemResult(scores, {"answer": made, "expected": expected})
        emotion = _expected_emotion(row)
        if not reply.cells.keys() & {"audio", "heard_emotion"}:
            raise Unreadable("it has no audio")
        heard = self.models.emotion(reply)
        if "heard_emotion" in reply.cells and emotion not in (*QUERY_EMOTIONS, *self._named):
            self.warnings.add(
                f"No `heard_emotion` is '{emotion}', which few recognisers know, so every row that asks for it counts "
                "as wrong. If yours does not know it, read the scores by emotion and not the total."
            )
        return ItemResult({"emotion_accuracy": heard == emotion}, {"heard_emotion": heard, "expected": emotion})

    def lowest(self, row: EvalRow, number: int) -> Scores:
        if _expected_calls(row):
            return {"tool_accuracy": 0, "call_accuracy": 0}
        # Counting these as wrong would score the classifier, as would taking its "other" for sorry, as LUCY does.
        if (emotion := _expected_emotion(row)) not in self._known:
            raise Unscored(f"the emotion classifier does not know '{emotion}'")
        return {"emotion_accuracy": 0}


def _expected_emotion(row: EvalRow) -> str | None:
    """Return the emotion of the best-graded response, or else of the last."""
    spoken = [turn for turn in reversed(row.responses) if turn.role == "assistant"]
    return max(spoken, key=lambda turn: turn.grade or 0).emotion if spoken else None


def _expected_calls(row: EvalRow) -> list[tuple[str, Any]]:
    return [call for turn in row.responses if turn.tool_calls for call in _calls(turn.tool_calls)]


def _calls(text: str) -> list[tuple[str, Any]]:
    """Parse calls into names and arguments, from the dataset's form or OpenAI's nested one."""
    try:
        listed = json.loads(text)
        calls = [call.get("function", call) for call in (listed if isinstance(listed, list) else [listed])]
        given = [(str(call["name"]), call.get("arguments") or {}) for call in calls]
        found = [(name, json.loads(held) if isinstance(held, str) else held) for name, held in given]
        _comparable(found)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Unreadable("its `tool_calls` is not a JSON list of names and arguments") from None
    return found


def _comparable(value: Any) -> Hashable:
    """Normalise for comparison. Speech carries no case or spacing, and a null argument counts as left out."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(member)) for key, member in value.items() if member is not None)
    if isinstance(value, tuple):
        return value[0], _comparable(value[1])
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return " ".join(value.casefold().split()) if isinstance(value, str) else (isinstance(value, bool), value)
