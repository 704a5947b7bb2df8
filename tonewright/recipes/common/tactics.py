"""What each reply is drawn to do: tactics for a good one, a way of failing for a worse one, an opening and a question.

A reply's opening and its question are drawn alike for every grade, so neither tells the grade. Each language's briefs
file describes the names here. The tactics draw on the ten of arXiv 2604.08479, less self-disclosure.
"""

from tonewright.recipes.common.draws import Draws
from tonewright.schemas.dialogue import ReplyPlan, Situation

QUESTION_SHARE = 0.45
OPENINGS = {
    "subject": 3.0,
    "echo": 1.0,
    "interjection": 2.5,
    "you": 2.0,
    "action": 1.5,
    "clause": 1.5,
    "first_person": 1.0,
    "comment": 1.5,
}
_QUESTION_FIRST = 0.15  # of the replies that ask one
_SECOND_TACTIC = 0.5
_NAMES_THE_VOICE = 0.6  # of the best replies to a query whose words hide the feeling
_MISHEARD = 0.7  # of the grade 2 replies to a query whose feeling is only in the voice

# By mood: the tactics that connect with the speaker, then those that add something.
_TACTICS = {
    "distress": (("reflect", "validate", "react", "credit"), ("reframe", "suggest", "offer", "make_room")),
    "glad": (("celebrate", "react", "credit", "reflect"), ("savor", "play", "engage")),
    "calm": (("engage",), ("inform", "offer", "play")),
    "unknown": (("reflect", "react", "validate"), ("engage", "offer")),
}
_MOODS = {"happy": "glad", "neutral": "calm", "surprised": "unknown", None: "unknown"}

_ALWAYS_HURTFUL = ("minimize", "lecture", "brush_off", "judge", "condescend")
_HURTFUL = {
    "distress": (*_ALWAYS_HURTFUL, "blame", "take_other_side", "compare", "alarm", "force_cheer"),
    "glad": (*_ALWAYS_HURTFUL, "deflate", "compare", "alarm"),
    "calm": (*_ALWAYS_HURTFUL, "deflate"),
    "unknown": _ALWAYS_HURTFUL,
}
_IMPERSONAL = ("instruct", "recite", "logistics", "side_detail", "process", "refer")
_BLAND = ("generic", "hurry", "platitude", "parrot", "scripted")


def plan_best(draws: Draws, situation: Situation, emotion: str | None, grade: int | None = None) -> ReplyPlan:
    """A reply to train on. For several in one row, give each its own `draws.within(...)`."""
    connecting, adding = _TACTICS[_mood(emotion)]
    is_asked = situation.purpose in ("ask_view", "ask_help")
    if emotion not in ("neutral", None) and situation.openness in ("voice_only", "played_down"):
        # The words give little to reflect or to validate, so a reply that tried would have to invent it.
        added = "answer" if is_asked else draws.pick("added", [name for name in adding if name != "reframe"])
        tactics = ["notice_voice" if draws.chance("names it", _NAMES_THE_VOICE) else "follow_voice", added]
    elif is_asked:
        tactics = [draws.pick("tactic", connecting), "answer"]
    elif draws.chance("second tactic", _SECOND_TACTIC):
        tactics = [draws.pick("tactic", connecting), draws.pick("added", adding)]
    else:
        tactics = [draws.pick("tactic", connecting + adding)]
    return _plan(draws, grade, tactics)


def plan_worse(draws: Draws, situation: Situation, emotion: str | None, grade: int, may_mishear: bool) -> ReplyPlan:
    """A reply that hurts (grade 1), misses the person (2) or is kind but bland (3)."""
    needs_listening = may_mishear and situation.openness == "voice_only" and emotion != "surprised"
    if grade == 2 and needs_listening and draws.chance("mishear", _MISHEARD):
        return _plan(draws, grade, ["mishear"])
    return _plan(draws, grade, [draws.pick("failing", (_HURTFUL[_mood(emotion)], _IMPERSONAL, _BLAND)[grade - 1])])


def misheard_as(emotion: str | None) -> str:
    """The emotion that a reply which mishears this one takes it for."""
    return "happy" if _mood(emotion) == "distress" else "sad"


def _mood(emotion: str | None) -> str:
    return _MOODS.get(emotion, "distress")


def _plan(draws: Draws, grade: int | None, tactics: list[str]) -> ReplyPlan:
    asks = draws.chance("asks", QUESTION_SHARE)
    asks_first = asks and draws.chance("asks first", _QUESTION_FIRST)
    opening = "question" if asks_first else draws.weighted("opening", OPENINGS)
    return ReplyPlan(grade=grade, tactics=tactics, opening=opening, asks=asks)
