"""One planned script: everything that is decided before anything is made."""

from dataclasses import dataclass

from tonewright.schemas.dialogue import Script
from tonewright.schemas.settings import Voice


@dataclass(frozen=True)
class Slot:
    """One place in a split, such as "train 17: a sad query about pets, by this LLM, in these voices".

    It depends only on the spec's seed, the split and the index. A `Draft` is one attempt to fill it.
    """

    split: str
    index: int
    seed: int
    language: str
    labels: dict[str, str]  # an imported row may lack any of them
    topic: str | None  # None only for an imported row
    llm: str
    tts: str
    user_voices: tuple[Voice, ...]  # one for each row of the group
    assistant_voice: Voice
    given: Script | None = None  # what an imported row brings
    group: str | None = None  # where its source states one
    replaces: tuple[str, ...] = ()  # in a resplit, the ids of the rows that it is made in place of

    @property
    def label_text(self) -> str:
        return self.labels.get("emotion", "unlabelled") if self.given else ", ".join(self.labels.values())
