"""What every format is given, and what it offers."""

from abc import ABC, abstractmethod

from tonewright.export.output import Item, Output


class Format(ABC):
    def __init__(self, output: Output) -> None:
        self.output = output

    @abstractmethod
    def add(self, item: Item) -> None:
        """Write one dialogue, or raise LeftOut."""

    def finish(self) -> None:  # noqa: B027
        """Write whatever lists the files, once every dialogue is in."""
