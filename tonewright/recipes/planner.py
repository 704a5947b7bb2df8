"""Slots from a seed. A slot depends on the seed, its split and its index alone, never on the size.

Labels come in blocks that hold every combination once. Generators, topics and voices rotate
against the blocks like a Latin square, so each label meets each of them equally often.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeVar

from tonewright.schemas.base import digest, seed_from
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.settings import Voice
from tonewright.schemas.slot import Slot

T = TypeVar("T")


@dataclass(frozen=True)
class Pools:
    """What one split may draw from."""

    seed: int
    split: str
    labels: dict[str, list[str]]
    languages: list[str]
    topics: list[str]
    llms: list[str]
    voices: dict[str, list[Voice]]  # by TTS

    def slot(self, index: int) -> Slot:
        axes = self.labels | {"language": self.languages}
        cells = math.prod(map(len, axes.values()))
        block, position = divmod(index, cells)
        labels, cell = self._combination(axes, block, position)
        language = labels.pop("language")

        tts = self._rotate("tts", list(self.voices), block, cell, cells)
        # A cell meets each TTS once in so many blocks, so this counts its visits to this one.
        visit = block // len(self.voices)
        user = self._rotate("user", fitting(self.voices[tts], labels), visit, cell, cells)
        others = [voice for voice in self.voices[tts] if voice.person != user.person and voice.age != "child"]
        return Slot(
            split=self.split,
            index=index,
            seed=seed_from(self.seed, self.split, index),
            language=language,
            labels=labels,
            topic=self._rotate("topic", self.topics, block, cell, cells),
            llm=self._rotate("llm", self.llms, block, cell, cells),
            tts=tts,
            user_voice=user,
            assistant_voice=self._rotate("assistant", others or [user], visit, cell, cells),
        )

    def slot_as_published(self, row: Dialogue) -> Slot:
        """With the row's own topic and voices while they are still on offer, so that adding one remakes no row."""
        slot = self.slot(row.slot)
        offered = {voice.name: voice for voice in self.voices[slot.tts]}
        user, assistant = (offered.get(turn.voice or "") for turn in (row.query, [row.query, *row.responses][-1]))
        if user and assistant and fitting([user], slot.labels):
            slot = replace(slot, user_voice=user, assistant_voice=assistant)
        return replace(slot, topic=row.topic) if row.topic and row.topic in self.topics else slot

    def _combination(self, axes: dict[str, list[str]], block: int, position: int) -> tuple[dict[str, str], int]:
        """Walk the grid of labels diagonally, which keeps every axis level at every point of the walk."""
        chosen, cell, span = {}, 0, 1
        for axis, values in axes.items():
            count = len(values)
            step = (position + position % (span * count) // math.lcm(span, count)) % count
            at = _shuffled(count, self.seed, self.split, axis, block)[step]
            chosen[axis], cell, span = values[at], cell * count + at, span * count
        return chosen, cell

    def _rotate(self, factor: str, values: Sequence[T], turn: int, cell: int, cells: int) -> T:
        """Each cell gets every value once a cycle; the cells start spread out, and anew each cycle."""
        cycle, step = divmod(turn, len(values))
        start = _shuffled(cells, self.seed, self.split, factor, cycle, "start")[cell]
        start = start * len(values) // cells if cells < len(values) else start
        return values[_shuffled(len(values), self.seed, self.split, factor, cycle)[(start + step) % len(values)]]


def fitting(voices: list[Voice], labels: dict[str, str]) -> list[Voice]:
    """Gender and age are true of a clip only if they are true of its voice."""
    wanted = [axis for axis in ("gender", "age") if axis in labels]
    return [voice for voice in voices if all(getattr(voice, axis) == labels[axis] for axis in wanted)]


@lru_cache(maxsize=256)
def _shuffled(count: int, *seed: object) -> list[int]:
    # By hash, as `random` promises no stable sequence between Python versions.
    return sorted(range(count), key=lambda item: digest(seed, item))
