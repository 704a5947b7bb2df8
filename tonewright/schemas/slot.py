"""One planned dialogue: everything that is decided before anything is made."""

from dataclasses import dataclass

from tonewright.schemas.settings import Voice


@dataclass(frozen=True)
class Slot:
    split: str
    index: int
    seed: int
    language: str
    labels: dict[str, str]
    topic: str
    llm: str
    tts: str
    user_voice: Voice
    assistant_voice: Voice

    @property
    def label_text(self) -> str:
        return ", ".join(self.labels.values())
