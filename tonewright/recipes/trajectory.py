"""`trajectory`: several turns along a planned path of emotions. After EMO-Reasoning."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from tonewright.errors import BadInput
from tonewright.recipes.base import Recipe, user_turn
from tonewright.recipes.common.draws import pick, pick_weighted
from tonewright.recipes.common.shapes import one_of
from tonewright.schemas.base import Share
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot

# How rational people found each reply emotion, by the user's (EMO-Reasoning, arXiv 2508.17623).
RATIONALITY = {
    "neutral": {"neutral": 0.9, "happy": 0.6, "angry": 0.3, "sad": 0.4},
    "happy": {"neutral": 0.5, "happy": 1.0, "angry": 0.2, "sad": 0.2},
    "angry": {"neutral": 0.8, "happy": 0.1, "angry": 0.4, "sad": 0.5},
    "sad": {"neutral": 0.6, "happy": 0.2, "angry": 0.4, "sad": 0.9},
}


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

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        path = [{"user": user, "assistant": assistant} for user, assistant in self._exchanges(slot)]
        return super().variables(slot, attempt) | {"path": path}

    def shape(self, slot: Slot) -> type[BaseModel]:
        return _shape(tuple(self._exchanges(slot)))

    def scripts(self, slot: Slot, attempt: int, reply: dict[str, Any]) -> list[Script]:
        # A scene, a pace and a volume last; an event happens once.
        lasting = {axis: label for axis, label in slot.labels.items() if axis != "event"}
        turns = []
        for number, (mood, tone) in enumerate(self._exchanges(slot), 1):
            lines, labels = reply[f"turn{number}"], slot.labels if number == self.settings.exchanges else lasting
            turns.append(user_turn(lines["user"], labels | {"emotion": mood}))
            turns.append(Turn(role="assistant", text=lines["assistant"], emotion=tone))
        return [Script(history=turns[:-2], query=turns[-2], responses=turns[-1:])]

    def _exchanges(self, slot: Slot) -> list[tuple[str, str]]:
        """The user's emotion and the reply's, turn by turn."""
        path = enumerate(self._path(slot))
        return [(mood, pick_weighted(self._weights(mood), slot.seed, "reply", at)) for at, mood in path]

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


@lru_cache(maxsize=256)
def _shape(exchanges: tuple[tuple[str, str], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"turn{number}": create_model(f"Turn{number}", mood=one_of(mood), user=str, tone=one_of(tone), assistant=str)
        for number, (mood, tone) in enumerate(exchanges, 1)
    }
    return create_model("TrajectoryScript", **fields)
