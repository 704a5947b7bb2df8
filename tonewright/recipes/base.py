"""What every recipe offers. A recipe calls no model: it says what to ask, and reads the answer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import BaseModel

from tonewright.schemas.base import seed_from
from tonewright.schemas.dialogue import Script
from tonewright.schemas.settings import Settings
from tonewright.schemas.slot import Slot


class Rewording(BaseModel):
    text: str


class Recipe(ABC):
    Settings: ClassVar[type[Settings]]
    languages: ClassVar[tuple[str, ...]]
    # Independently worded sets of {"script": name, "reword": name}; the first is the default.
    prompt_families: ClassVar[tuple[dict[str, str], ...]]
    turns: ClassVar[int]  # spoken in one dialogue, for estimates

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def variables(self, slot: Slot, attempt: int) -> dict[str, Any]:
        """What a script prompt may use. `variety` is a seeded number to pick variations with."""
        fixed = {"topic": slot.topic, "language": slot.language, "variety": seed_from(slot.seed, attempt, "variety")}
        return {"age": None, "gender": None} | slot.labels | fixed

    @abstractmethod
    def reply_emotions(self, query_emotion: str) -> set[str]:
        """Every emotion that a reply to such a query may need spoken."""

    @abstractmethod
    def shape(self, slot: Slot) -> type[BaseModel]: ...

    @abstractmethod
    def script(self, slot: Slot, reply: dict[str, Any]) -> Script: ...
