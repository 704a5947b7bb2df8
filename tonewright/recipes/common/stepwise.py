"""What differs when a small LLM writes a `graded` script in steps: the query, the best reply, then the worse ones.

Each step has a short prompt with examples of its own. A reply's request holds nothing that the speaker did not say.
"""

from functools import cache
from typing import Any

from pydantic import BaseModel, create_model

from tonewright.languages.registry import language_for
from tonewright.recipes.common.draws import Draws
from tonewright.recipes.common.shapes import one_of
from tonewright.recipes.common.situations import brief_for
from tonewright.recipes.common.tactics import misheard_as
from tonewright.schemas.dialogue import ReplyPlan, Script, Situation
from tonewright.schemas.slot import Slot

WORSE_KEYS = {3: "bland", 2: "off", 1: "rude"}  # a small model keeps to a word better than to a number
_QUERY_WORDS, _REPLY_WORDS = (10, 20), 15
_QUESTION_SHARE = 0.65  # a small model's second sentence invents less when it is a question


def for_small_model(situation: Situation, draws: Draws, language: str) -> Situation:
    """The situation, less what a small model cannot carry out: a manner, an angle, a way to open, and long lines."""
    units = language_for(language).briefs.units_per_word
    least, most = (round(words * units) for words in _QUERY_WORDS)
    is_asked = any("answer" in plan.tactics for plan in situation.replies)
    return situation.model_copy(
        update={
            "manner": None,
            "angle": None,
            "query_length": situation.query_length and min(max(situation.query_length, least), most),
            "reply_length": round(_REPLY_WORDS * units),
            "replies": [_simpler(plan, draws.within(plan.grade), is_asked) for plan in situation.replies],
        }
    )


def _simpler(plan: ReplyPlan, draws: Draws, is_asked: bool) -> ReplyPlan:
    """A reply has two sentences, so a question takes the place of a second tactic."""
    asks = not is_asked and draws.chance("asks", _QUESTION_SHARE)  # alike for every grade
    return ReplyPlan(grade=plan.grade, tactics=plan.tactics[: 1 if asks else 2], opening="subject", asks=asks)


def reply_variables(slot: Slot, asked: Script, situation: Situation, plans: list[ReplyPlan]) -> dict[str, Any]:
    """The variables of a request for some of the replies. Of the speaker they hold only what can be heard."""
    emotion = slot.labels.get("emotion")
    heard = Situation(assistant=situation.assistant, reply_length=situation.reply_length, replies=plans)
    brief = brief_for(heard, slot.language, emotion)
    return {
        "language": slot.language,
        "emotion": emotion,
        "age": slot.labels.get("age"),
        "history": [{"role": turn.role, "text": turn.text} for turn in asked.history],
        "query": asked.query.text,
        "misheard_as": misheard_as(emotion),
        "drawn": {"replies": [plan.model_dump() for plan in plans]},
        "brief": {name: brief[name] for name in ("assistant", "reply_length", "replies")},
    }


@cache
def best_shape(tones: tuple[str, ...]) -> type[BaseModel]:
    """The best reply. It has a `tone` only if there is a choice, as every token costs a tenth of a second on a core."""
    tone: dict[str, Any] = {"tone": one_of(*tones)} if len(tones) > 1 else {}
    return create_model("Reply", text=str, why=str, **tone)


@cache
def worse_shape(grades: tuple[int, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {WORSE_KEYS[grade]: best_shape(()) for grade in grades}
    return create_model("WorseReplies", **fields)
