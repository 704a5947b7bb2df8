"""`trajectory`: several turns along a planned path of emotions. After EMO-Reasoning."""

from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from tonewright.errors import BadInput
from tonewright.recipes.base import Recipe, user_turn
from tonewright.recipes.common.briefed import draw_length, fitted, summarized, with_plans, with_summary
from tonewright.recipes.common.draws import Draws, pick, pick_weighted
from tonewright.recipes.common.shapes import one_of
from tonewright.recipes.common.situations import brief_for, draw_feeling
from tonewright.recipes.common.tactics import plan_best
from tonewright.schemas.base import Share
from tonewright.schemas.dialogue import ReplyPlan, Script, Situation, Turn
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

# How rational people found each reply emotion, by the user's (EMO-Reasoning, arXiv 2508.17623).
RATIONALITY = {
    "neutral": {"neutral": 0.9, "happy": 0.6, "angry": 0.3, "sad": 0.4},
    "happy": {"neutral": 0.5, "happy": 1.0, "angry": 0.2, "sad": 0.2},
    "angry": {"neutral": 0.8, "happy": 0.1, "angry": 0.4, "sad": 0.5},
    "sad": {"neutral": 0.6, "happy": 0.2, "angry": 0.4, "sad": 0.9},
}
# What changes the user's mood. Each prompt describes these in its own words.
_CAUSES = {"news": 0.25, "memory": 0.15, "disclosure": 0.25, "consequence": 0.2, "reply": 0.15}
_LATER_OPENNESS = {"stated": 0.25, "implied": 0.55, "played_down": 0.2}
_VOICE_ONLY_NEWS = 0.7  # only fresh news can be ambiguous once the story is known
_REDRAWS = 8
_SHARPNESS = 4  # in plain proportion, two in five sad turns get a level voice, which reads as cold


class TrajectorySettings(Settings):
    """The `trajectory` recipe's keys in a spec."""

    exchanges: Annotated[int, Field(ge=2, le=8, strict=True)] = 3
    min_rationality: Annotated[Share, Field(le=0.8)] = 0.5  # above 0.8, nothing could answer anger


class Trajectory(Recipe):
    """Writes conversations in which the user's emotion changes, and each reply's emotion suits the turn before."""

    Settings = TrajectorySettings
    settings: TrajectorySettings
    prompt_families = ({"script": "trajectory", "reword": "reword"}, {"script": "scene", "reword": "restate"})
    needs_emotion = True

    def __init__(self, settings: TrajectorySettings, labels: dict[str, list[str]]) -> None:
        super().__init__(settings, labels)
        if unrated := [emotion for emotion in labels["emotion"] if emotion not in RATIONALITY]:
            raise BadInput(
                f"the rationality matrix rates only {', '.join(RATIONALITY)}; "
                f"remove {', '.join(unrated)} from `labels.emotion`"
            )
        if len(labels["emotion"]) < 2:
            raise BadInput("a trajectory moves between emotions; list two or more in `labels.emotion`")

    @property
    def turns(self) -> float:
        return 2 * self.settings.exchanges

    def fingerprint(self) -> Any:
        return [super().fingerprint(), sorted(self.labels["emotion"])]

    def reply_emotions(self, query_emotion: str | None) -> set[str]:
        return {tone for emotion in self.labels["emotion"] for tone in self._weights(emotion)}

    def situation(self, slot: Slot, attempt: int) -> Situation:
        """The draws of the last exchange, which holds the query, with the first one's purpose and every reply plan."""
        exchanges = self._situations(slot, attempt)
        plans = [plan for exchange in exchanges for plan in exchange.replies]
        return exchanges[-1].model_copy(update={"purpose": exchanges[0].purpose, "replies": plans})

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        path = [{"user": user, "assistant": assistant} for user, assistant in self._exchanges(slot)]
        variables = super().variables(slot, attempt) | {"path": path}
        if self.takes_brief(slot):
            drawn = zip(self._situations(slot, attempt), self._path(slot), self._causes(slot, attempt), strict=True)
            variables["turns"] = [brief_for(one, slot.language, mood) | {"cause": cause} for one, mood, cause in drawn]
        return variables

    def shape(self, slot: Slot) -> type[BaseModel]:
        shape = _shape(tuple(self._exchanges(slot)))
        return with_summary(shape) if self.takes_brief(slot) else shape

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        # A scene, a pace and a volume last; an event happens once.
        lasting = {axis: label for axis, label in slot.labels.items() if axis != "event"}
        turns = []
        for number, (mood, tone) in enumerate(self._exchanges(slot), 1):
            lines, labels = reply[f"turn{number}"], slot.labels if number == self.settings.exchanges else lasting
            turns.append(user_turn(lines["user"], labels | {"emotion": mood}))
            turns.append(Turn(role="assistant", text=lines["assistant"], emotion=tone))
        situation = summarized(self.situation(slot, attempt), reply) if self.takes_brief(slot) else None
        return [Script(history=turns[:-2], query=turns[-2], responses=turns[-1:], situation=situation)]

    def _situations(self, slot: Slot, attempt: int) -> list[Situation]:
        """The draws of each exchange. The speaker stays the same, and so does the feeling until the mood changes."""
        path, language = self._path(slot), slot.language
        situation = fitted(self.briefing.draw(slot, attempt, path[0]), language, least=10, most=40)
        situations: list[Situation] = []
        for at, (mood, cause) in enumerate(zip(path, self._causes(slot, attempt), strict=True)):
            draws = Draws.of(slot, attempt).within(at)
            if at:
                later = {
                    "purpose": None,
                    "feeling": draw_feeling(draws, language, mood) if cause else situation.feeling,
                    "openness": _later_openness(draws, mood, cause),
                    # A change of mood needs room for its cause.
                    "query_length": draw_length(draws, "query length", language, *((14, 32) if cause else (6, 22))),
                }
                situation = situation.model_copy(update=later)
            plan = _plan_unlike(situation.replies, draws, situation, mood)
            length = draw_length(draws, "reply length", language, 10, 26)
            situation = with_plans(situation.model_copy(update={"reply_length": length}), [plan], language)
            situations.append(situation)
        return situations

    def _causes(self, slot: Slot, attempt: int) -> list[str | None]:
        """What changes the mood in each exchange, or None where it holds. No cause is used twice."""
        draws, left = Draws.of(slot, attempt), dict(_CAUSES)
        causes: list[str | None] = [None]
        for at, (before, mood) in enumerate(pairwise(self._path(slot))):
            causes.append(draws.within(at).weighted("cause", left) if mood != before else None)
            left.pop(causes[-1] or "", None)
        return causes

    def _exchanges(self, slot: Slot) -> list[tuple[str, str]]:
        """The user's emotion and the reply's, turn by turn."""
        power, exchanges = _SHARPNESS if self.takes_brief(slot) else 1, []
        for at, mood in enumerate(self._path(slot)):
            weights = {tone: score**power for tone, score in self._weights(mood).items()}
            exchanges.append((mood, pick_weighted(weights, slot.seed, "reply", at)))
        return exchanges

    def _path(self, slot: Slot) -> list[str]:
        """The user's emotion in each turn. It changes once or twice, and ends on the slot's emotion."""
        gaps = range(1, self.settings.exchanges)
        changes = {pick(gaps, slot.seed, "change", draw) for draw in range(2)}
        path = [slot.labels["emotion"]]
        for gap in gaps:
            others = sorted(set(self.labels["emotion"]) - {path[0]})
            path.insert(0, pick(others, slot.seed, "mood", gap) if gap in changes else path[0])
        return path

    def _weights(self, mood: str) -> dict[str, float]:
        return {tone: score for tone, score in RATIONALITY[mood].items() if score >= self.settings.min_rationality}


def _later_openness(draws: Draws, mood: str, cause: str | None) -> str | None:
    if cause == "news" and draws.chance("voice only", _VOICE_ONLY_NEWS):
        return "voice_only"
    return None if mood == "neutral" else draws.weighted("openness", _LATER_OPENNESS)


def _plan_unlike(before: list[ReplyPlan], draws: Draws, situation: Situation, mood: str) -> ReplyPlan:
    """A reply plan that, where it can, shares neither its opening nor a tactic with the reply before."""
    used = {name for plan in before for name in (plan.opening, *plan.tactics)}
    plans = (plan_best(draws.within(redraw), situation, mood) for redraw in range(_REDRAWS))
    return min(plans, key=lambda plan: len(used & {plan.opening, *plan.tactics}))


@lru_cache(maxsize=256)
def _shape(exchanges: tuple[tuple[str, str], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"turn{number}": create_model(f"Turn{number}", mood=one_of(mood), user=str, tone=one_of(tone), assistant=str)
        for number, (mood, tone) in enumerate(exchanges, 1)
    }
    return create_model("TrajectoryScript", **fields)
