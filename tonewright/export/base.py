"""The base class of the export formats."""

from abc import ABC, abstractmethod

from tonewright.export.output import Item, Output


class Format(ABC):
    """Writes dialogues in one trainer's layout: `add` is called for each, then `finish` once."""

    def __init__(self, output: Output) -> None:
        self.output = output

    @abstractmethod
    def add(self, item: Item) -> None:
        """Write one dialogue, or raise LeftOut."""

    def finish(self) -> None:  # noqa: B027
        """Write whatever lists the files, once every dialogue is in."""
