"""What every protocol offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tonewright.evaluate.models import EvalModels
from tonewright.evaluate.replies import Reply
from tonewright.evaluate.resampling import Item
from tonewright.evaluate.rows import Row
from tonewright.evaluate.scores import Statistics

Scores = dict[str, float | Item]


@dataclass(frozen=True)
class Result:
    scores: Scores
    findings: dict[str, Any] = field(default_factory=dict)  # what was read, heard or said on the way


class Protocol(ABC):
    columns: ClassVar[tuple[str, ...]]  # a reply needs one of these
    needs: ClassVar[str]  # what a row must have, for the message when none does
    part: ClassVar[str | None] = None  # response or question, where a row holds several items
    uses_models: ClassVar[bool] = True
    statistics: ClassVar[Statistics] = {}

    def __init__(self, models: EvalModels) -> None:
        self.models = models
        self.warnings: set[str] = set()

    def prepare(self, replies: list[Reply], writers: set[str]) -> None:  # noqa: B027
        """See every reply, and the families that wrote the data, before any is scored."""

    @abstractmethod
    def items(self, row: Row) -> dict[int, dict[str, Any]]:
        """The row's items by number, each with the axes to break its scores down by. Empty if it has none."""

    @abstractmethod
    def score(self, row: Row, number: int, reply: Reply) -> Result: ...

    @abstractmethod
    def lowest(self, row: Row, number: int) -> Scores:
        """What a missing or unreadable reply gets, for each score that has a floor."""
