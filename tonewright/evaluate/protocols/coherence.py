"""`coherence`: EMO-Reasoning's scores of how a reply's emotion follows the user's."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tonewright.errors import BadInput
from tonewright.evaluate.models import EvalModels
from tonewright.evaluate.protocols.base import ItemResult, Protocol, Scores
from tonewright.evaluate.protocols.tracks import (
    THRESHOLDS,
    TrackPair,
    cross_turn,
    read_speaker,
    read_track,
    single_turn,
)
from tonewright.evaluate.replies import AllReplies, ModelReply, Unscored
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.statistics import Array, mean, mean_of_classes
from tonewright.recipes.trajectory import RATIONALITY
from tonewright.schemas.base import suggest

_EMOTIONS = tuple(RATIONALITY)
_HEARD, _TRACKED = {"audio", "heard_emotion"}, {"user_track", "agent_track", "tracks"}


def _mean_where_needed(items: Array, counts: Array) -> Array:
    """A balancing score of exactly 1 means that none was needed, and counts only if all are 1."""
    needed = items[:, 0] != 1
    return mean(items, counts * needed) if needed.any() else np.ones(len(counts))


class CoherenceProtocol(Protocol):
    """Scores a reply's emotion against the user's, from labels or from valence, arousal and dominance tracks."""

    columns = ("audio", "heard_emotion", "user_track", "agent_track", "tracks")
    needs = f"a query that is {', '.join(_EMOTIONS[:-1])} or {_EMOTIONS[-1]}"
    statistics = {"categorical": mean_of_classes, "ebs": _mean_where_needed, "ct_ebs": _mean_where_needed}

    def __init__(self, models: EvalModels, thresholds: Mapping[str, float] | None = None) -> None:
        super().__init__(models)
        self.thresholds = THRESHOLDS | dict(thresholds or {})
        for name, value in self.thresholds.items():
            if name not in THRESHOLDS:
                raise BadInput(f"Unknown threshold '{name}'; {suggest(name, THRESHOLDS)}")
            if not isinstance(value, int | float) or not math.isfinite(value):
                raise BadInput(f"The threshold {name} must be a number, not {value!r}.")
        self._given: set[str] = set()

    def prepare(self, replies: AllReplies, writers: set[str]) -> None:
        self._given = {name for reply in replies for name in reply.cells}
        lowest = min((user[:, 0].min() for reply in replies for user, _ in self._exchanges(reply)), default=None)
        if lowest is not None and lowest >= 0 > self.thresholds["low_valence"]:
            self.warnings.add(
                "No user's valence is ever negative, so none can count as low. If these tracks run from 0 to 1, "
                "set --threshold for that scale."
            )

    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        scorable = self._given & _TRACKED or row.query.emotion in _EMOTIONS
        return {1: {"emotion": row.query.emotion}} if scorable and not row.expects_call else {}

    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult:
        scores, findings = self.lowest(row, number), {}
        exchanges = self._exchanges(reply)
        if self._given & _TRACKED and not exchanges:
            self.warnings.add("Some replies have no tracks. Each score's `n` says how many it rests on.")
        if "categorical" in scores and reply.cells.keys() & _HEARD:
            heard = findings["heard_emotion"] = self.models.emotion(reply)
            user = str(row.query.emotion)
            scores["categorical"] = (RATIONALITY[user].get(heard or "", 0), _EMOTIONS.index(user))
        elif "categorical" in scores:
            self.warnings.add("Some replies have tracks but no audio or `heard_emotion`; their categorical score is 0.")
        elif not exchanges:
            raise Unscored("it has no tracks, and the user's emotion is not one of the four")
        if exchanges:
            scores |= single_turn(*exchanges[-1], self.thresholds)
        if len(exchanges) > 1:
            scores |= cross_turn(exchanges, self.thresholds)
        return ItemResult(scores, findings)

    def lowest(self, row: EvalRow, number: int) -> Scores:
        scorable = self._given & _HEARD and row.query.emotion in _EMOTIONS
        return {"categorical": (0, _EMOTIONS.index(str(row.query.emotion)))} if scorable else {}

    def _exchanges(self, reply: ModelReply) -> list[TrackPair]:
        given = reply.cells.keys() & _TRACKED
        if given == {"tracks"}:
            user, agent = (read_speaker(reply.path("tracks") / f"speaker_{side}") for side in (0, 1))
            if len(user) != len(agent):
                self.warnings.add(
                    "In some dialogues one speaker has more tracks; the surplus at the end is not scored."
                )
            return list(zip(user, agent, strict=False))
        if given == {"user_track", "agent_track"}:
            return [(read_track(reply.path("user_track")), read_track(reply.path("agent_track")))]
        if given - {"user_track"}:
            raise BadInput(f"{reply.place}: give either `tracks`, or both `user_track` and `agent_track`.")
        return []
