"""One planned script: everything that is decided before anything is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tonewright.schemas.dialogue import Dialogue, Record, Script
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
    position: int = 0  # of that row in its source
    group: str | None = None  # where its source states one
    replaces: tuple[str, ...] = ()  # in a resplit, the ids of the rows that it is made in place of

    @property
    def label_text(self) -> str:
        return self.labels.get("emotion", "unlabelled") if self.given else ", ".join(self.labels.values())


class Draw(Record):
    """What was drawn for a slot, by name, so that a later run can give the slot the same again."""

    language: str
    labels: dict[str, str] = {}
    llm: str = ""
    tts: str = ""
    topic: str | None
    users: list[str]
    assistant: str

    @classmethod
    def of_slot(cls, slot: Slot) -> Self:
        voices = {"users": [voice.name for voice in slot.user_voices], "assistant": slot.assistant_voice.name}
        return cls.model_validate(
            {key: getattr(slot, key) for key in ("language", "labels", "llm", "tts", "topic")} | voices
        )

    @classmethod
    def of_rows(cls, rows: Sequence[Dialogue]) -> Self:
        """The topic and voices of a published group."""
        replied = [turn.voice or "" for _, turn in rows[0].turns() if turn.role == "assistant"]
        users = [row.query.voice or "" for row in rows]
        return cls(
            language=rows[0].language, topic=rows[0].topic, users=users, assistant=replied[-1] if replied else ""
        )
