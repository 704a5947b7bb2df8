"""The base class of the export formats."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from tonewright.export.output import Item, Output


@dataclass(frozen=True)
class TokenVocabulary:
    """The speech tokens that a trainer's released model was trained on."""

    trainer: str
    tokenizer: str
    per_second: int
    size: int

    def mismatch(self, per_second: float | None, highest: int) -> str | None:
        """A warning, if tokens of this rate and range are plainly of another tokeniser."""
        if per_second is None or (highest < self.size and abs(per_second / self.per_second - 1) < 0.25):
            return None
        return (
            f"These speech tokens come at {per_second:g} a second and reach {highest}. The released {self.trainer} "
            f"takes {self.per_second} a second, below {self.size}, from the tokeniser of {self.tokenizer}. "
            "Use that tokeniser, or change the trainer's vocabulary and decoder to match this one."
        )


class Format(ABC):
    """Writes dialogues in one trainer's layout: `add` is called for each, then `finish` once."""

    takes_tokens: ClassVar[bool] = True  # whether it has a place for speech tokens
    needs_tokens: ClassVar[bool] = False
    vocabulary: ClassVar[TokenVocabulary | None] = None

    def __init__(self, output: Output) -> None:
        self.output = output

    @abstractmethod
    def add(self, item: Item) -> None:
        """Write one dialogue, or raise LeftOut."""

    def finish(self) -> None:  # noqa: B027
        """Write whatever lists the files, once every dialogue is in."""
