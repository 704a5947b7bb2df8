"""`empathy`: an LLM judge's score for how a reply meets the query's cues, and EchoMind's four text scales."""

import json
from typing import Any, Literal

from pydantic import BaseModel

from tonewright.evaluate.protocols.base import ItemResult, Protocol, Scores
from tonewright.evaluate.replies import AllReplies, ModelReply, Unreadable
from tonewright.evaluate.rows import EvalRow
from tonewright.schemas.labels import NO_SOUND

_CUES = ("emotion", "age", "gender", "event", "rate", "volume", "scene")
_UNREMARKABLE = (None, NO_SOUND, "normal")
_MAX_BYTES = 2000  # of a reply: a longer one could overflow the judge, and so escape being scored

_Rating = Literal[1, 2, 3, 4, 5]


# These two have no docstring: it would become part of the judge's response schema, and so of the journal key.
class Empathy(BaseModel):
    reason: str
    empathy: _Rating


class TextScales(BaseModel):
    reason: str
    context_fit: _Rating
    naturalness: _Rating
    colloquialism: _Rating
    cue_relevance: _Rating


class EmpathyProtocol(Protocol):
    """Has an LLM judge rate each reply from 1 to 5 for empathy and on four text scales."""

    columns = ("text", "audio")
    needs = "a query that calls for no function"

    def prepare(self, replies: AllReplies, writers: set[str]) -> None:
        judge = self.models.choose_judge(writers)
        if (family := judge.family or judge.identity.model) in writers:
            self.warnings.add(
                f"The judge '{judge.name}' is of the family that wrote this data ({family}), and may favour replies "
                "in its own style. Name another as `qc.judge` in a --spec."
            )
        elif judge.family is None:
            self.warnings.add(
                f"The judge '{judge.name}' may be of the family that wrote this data. State its `family`."
            )

    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        if row.expects_call:
            return {}
        return {1: {"cue": _cue(row), "emotion": row.query.emotion, "variant": row.variant}}

    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult:
        heard = self.models.emotion(reply, required=False)
        if not (words := self.models.words(reply, row.language)):
            raise Unreadable("no words are heard in its audio")
        if len(encoded := words.encode(errors="replace")) > _MAX_BYTES:
            self.warnings.add(f"Some replies were judged on their first {_MAX_BYTES:,} bytes.")
        words = encoded[:_MAX_BYTES].decode(errors="ignore")
        shown = {
            "history": [{"role": turn.role, "text": escaped(turn.text)} for turn in row.history],
            "query": escaped(row.query.text),
            "cues": {name: escaped(label) for name, label in _cues(row).items()},
            "reply": escaped(words),
        }
        # The text scales are asked for apart, so that the reply's voice cannot colour them.
        voiced = {"cue": _cue(row), "heard_emotion": heard and escaped(heard)}
        empathy = self.models.ask("judge-empathy", shown | voiced, Empathy)
        scales = self.models.ask("judge-text", shown, TextScales)
        reasons = {"empathy": empathy["reason"], "text": scales["reason"]}
        scores = {name: value for name, value in (empathy | scales).items() if name != "reason"}
        return ItemResult(scores, {"text": words, "heard_emotion": heard, "reasons": reasons})

    def lowest(self, row: EvalRow, number: int) -> Scores:
        return {name: 1 for shape in (Empathy, TextScales) for name in shape.model_fields if name != "reason"}


def escaped(text: str) -> str:
    """Quote text as one JSON string, with no bracket left that a server could read as a chat template's token."""
    escapes = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>[]"}
    return json.dumps(" ".join(text.split()), ensure_ascii=False).translate(escapes)


def _cues(row: EvalRow) -> dict[str, str]:
    labels = {name: getattr(row.query, name) for name in _CUES}
    return {name: label for name, label in labels.items() if label not in _UNREMARKABLE or (label and name == row.task)}


def _cue(row: EvalRow) -> str:
    """The cue that the row was made to test."""
    if row.task in (*_CUES, "multi"):
        return str(row.task)
    return "emotion" if row.query.emotion else "none"
