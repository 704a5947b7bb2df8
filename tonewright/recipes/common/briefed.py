"""Helpers for a recipe whose prompt takes a brief: the summary in its reply, and draws that must suit each other."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel, create_model

from tonewright.languages.registry import language_for
from tonewright.recipes.common.draws import Draws
from tonewright.schemas.dialogue import ReplyPlan, Situation

# The fewest and the most words in which a manner of speaking can show.
_WORDS_BY_MANNER = {"rambling": (22, 60), "storytelling": (22, 60), "quoting": (12, 60), "terse": (5, 16)}


@lru_cache(maxsize=512)
def with_summary(shape: type[BaseModel]) -> type[BaseModel]:
    """The reply shape with `summary` put first, so that the LLM settles the situation before it writes a line."""
    fields: dict[str, Any] = {name: (field.annotation, field) for name, field in shape.model_fields.items()}
    return create_model(shape.__name__, summary=str, **fields)


def summarized(situation: Situation, reply: dict[str, Any]) -> Situation:
    """The situation as a row stores it, with the LLM's summary if it wrote one."""
    return situation.model_copy(update={"summary": " ".join(reply.get("summary", "").split()) or None})


def fitted(situation: Situation, language: str, least: int = 5, most: int = 60) -> Situation:
    """The situation with a query of `least` to `most` words, and within those a length that suits its manner."""
    if situation.query_length is None:
        return situation
    length, scale = situation.query_length, language_for(language).briefs.units_per_word
    for low, high in (_WORDS_BY_MANNER.get(situation.manner or "", (least, most)), (least, most)):
        length = min(max(length, round(low * scale)), round(high * scale))
    return situation.model_copy(update={"query_length": length})


def with_plans(situation: Situation, plans: list[ReplyPlan], language: str) -> Situation:
    """The situation with these reply plans, and a reply length that leaves room for each tactic and a question."""
    words = max(4 + 8 * len(plan.tactics) + 5 * plan.asks for plan in plans)
    length = max(situation.reply_length or 0, round(words * language_for(language).briefs.units_per_word))
    return situation.model_copy(update={"replies": plans, "reply_length": length})


def draw_length(draws: Draws, name: str, language: str, least: int, most: int) -> int:
    """A length of `least` to `most` words, in the language's unit."""
    return round(draws.between(name, least, most) * language_for(language).briefs.units_per_word)
