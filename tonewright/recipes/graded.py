"""`graded`: one query, and four replies from dismissive to truly empathetic."""

from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, create_model

from tonewright.recipes.base import Recipe, user_turn
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

# Grades 1 to 4. A small model keeps to a word far better than to a number.
_GRADES = ("cold", "flat", "kind", "warm")

# The deliveries open to grades 3 and 4, by the query's emotion; any other query is in distress.
_CARING = {
    "neutral": (("neutral", "happy"), ("neutral", "happy")),
    "happy": (("happy", "neutral"), ("happy",)),
    "surprised": (("neutral", "happy", "sorry"), ("happy", "comforting")),
}
_CONSOLING = (("sorry", "neutral"), ("comforting", "sorry"))


def _tones(query_emotion: str) -> tuple[tuple[str, ...], ...]:
    return (("neutral", "angry"), ("neutral",), *_CARING.get(query_emotion, _CONSOLING))


@cache
def _shape(query_emotion: str) -> type[BaseModel]:
    fields: dict[str, Any] = {"query": str}
    for grade, tones in zip(_GRADES, _tones(query_emotion), strict=True):
        tone: Any = Literal[tones]
        fields[grade] = create_model(grade.title(), text=str, tone=tone, why=str)
    return create_model("GradedScript", **fields)


class Graded(Recipe):
    Settings = Settings
    languages = ("en",)
    prompt_families = ({"script": "graded", "reword": "reword"}, {"script": "voicemail", "reword": "restate"})

    @property
    def turns(self) -> float:
        return 1 + len(_GRADES)

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        return {tone for tones in _tones(query_emotion or "neutral") for tone in tones}

    def shape(self, slot: Slot) -> type[BaseModel]:
        return _shape(slot.labels["emotion"])

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        responses = [
            Turn(role="assistant", text=part["text"], emotion=part["tone"], grade=grade, rationale=part["why"].strip())
            for grade, part in enumerate((reply[name] for name in _GRADES), 1)
        ]
        return [Script(task="respond", query=user_turn(reply["query"], slot.labels), responses=responses)]
