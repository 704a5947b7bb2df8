"""The interface of an evaluation protocol."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tonewright.evaluate.models import EvalModels
from tonewright.evaluate.replies import AllReplies, ModelReply
from tonewright.evaluate.resampling import Observation
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.scores import Statistics

Scores = dict[str, float | Observation]


@dataclass(frozen=True)
class ItemResult:
    """The scores of one item, and how they came about."""

    scores: Scores
    findings: dict[str, Any] = field(default_factory=dict)  # what was read, heard or said on the way
    state: str = "scored"  # or missing, unreadable or unscored
    why: str | None = None


class Protocol(ABC):
    """A way to score replies: which items a row holds, how one reply is scored, and what a missing one gets."""

    columns: ClassVar[tuple[str, ...]]  # a reply needs one of these
    needs: ClassVar[str]  # what a row must have, for the message when none does
    part: ClassVar[str | None] = None  # response or question, where a row holds several items
    uses_models: ClassVar[bool] = True
    statistics: ClassVar[Statistics] = {}

    def __init__(self, models: EvalModels) -> None:
        self.models = models
        self.warnings: set[str] = set()

    def prepare(self, replies: AllReplies, writers: set[str]) -> None:  # noqa: B027
        """Inspect every reply, and the LLM families that wrote the data, before scoring starts."""

    @abstractmethod
    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        """The row's items by number, each with the axes to break its scores down by. Empty if it has none."""

    @abstractmethod
    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult: ...

    @abstractmethod
    def lowest(self, row: EvalRow, number: int) -> Scores:
        """What a missing or unreadable reply gets, for each score that has a floor."""
