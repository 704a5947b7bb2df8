"""Slots from a seed. A slot depends on the seed, its split and its index alone, never on the size.

Labels come in blocks that hold every combination once. Generators, topics and voices rotate
against the blocks like a Latin square, so each label meets each of them equally often.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

from tonewright.schemas.base import digest, seed_from
from tonewright.schemas.labels import VOICE_AXES
from tonewright.schemas.settings import Voice
from tonewright.schemas.slot import Draw, Slot

T = TypeVar("T")
_NOBODY = Voice(name="nobody")
Traits = dict[str, str]


def _one_speaker(labels: dict[str, str]) -> list[Traits]:
    return [{axis: labels[axis] for axis in VOICE_AXES if axis in labels}]


@dataclass(frozen=True)
class SlotSampler:
    """What one recipe of a split may draw from."""

    seed: int
    split: str
    labels: dict[str, list[str]]
    languages: list[str]
    topics: list[str]
    llms: list[str]
    voices: dict[str, list[Voice]]  # by TTS
    settled: Callable[[dict[str, str]], dict[str, str]] = dict
    speakers: Callable[[dict[str, str]], list[Traits]] = _one_speaker
    # A voice must render all of a role's emotions, or the voice would give the label away.
    user_emotions: frozenset[str] = frozenset()
    reply_emotions: frozenset[str] = frozenset()
    # The assistant's own voice by TTS and language, which no user gets. Without one, it rotates like a user's.
    assistant_voices: dict[tuple[str, str], Voice] = field(default_factory=dict)
    first_index: int = 0  # not zero for the later recipes of a mix

    @property
    def _stream(self) -> str:
        """Seeds the shuffles, so that the recipes of one split do not go through their topics and voices in step."""
        return f"{self.split}/{self.first_index}" if self.first_index else self.split

    def slot(self, index: int, language: str | None = None, labels: dict[str, str] | None = None) -> Slot:
        """The planned slot, or the same with another language and labels."""
        planned, place = self._planned(index)
        planned_language = planned.pop("language")
        labels = self.settled(planned) if labels is None else labels
        slot = self._cast(index, language or planned_language, labels, self.speakers(labels), place)
        return replace(slot, topic=self._rotate("topic", self.topics, *place))

    def slot_for_given(self, index: int, language: str, labels: dict[str, str]) -> Slot:
        """For an imported row, whose labels are its own."""
        return self._cast(index, language, labels, _one_speaker(labels), (index, 0, 1))

    def as_drawn(self, index: int, draw: Draw) -> Slot:
        """The slot with an earlier draw, as far as the spec still offers it."""
        slot = self.slot(index, draw.language, draw.labels)
        if draw.tts != slot.tts and draw.tts in self.voices:
            cast = replace(self, voices={draw.tts: self.voices[draw.tts]}).slot(index, draw.language, draw.labels)
            slot = replace(cast, topic=slot.topic)
        return self.with_cast(replace(slot, llm=draw.llm if draw.llm in self.llms else slot.llm), draw)

    def with_cast(self, slot: Slot, draw: Draw) -> Slot:
        """With the draw's topic and voices while they are still on offer, so that adding one changes no slot."""
        users = {voice.name: voice for voice in self._for_users(slot.tts)}
        cast = tuple(users.get(name, planned) for name, planned in zip(draw.users, slot.user_voices, strict=False))
        wanted = _one_speaker(slot.labels) if slot.given else self.speakers(slot.labels)
        if len(cast) == len(wanted) and all(fitting([user], need) for user, need in zip(cast, wanted, strict=True)):
            assistants = {voice.name: voice for voice in self._for_assistant(slot.tts, slot.language)}
            slot = replace(slot, user_voices=cast, assistant_voice=assistants.get(draw.assistant, slot.assistant_voice))
        return replace(slot, topic=draw.topic) if draw.topic in self.topics else slot

    def redrawn(self, slot: Slot, attempt: int) -> Slot:
        """A slot that is stuck, with the same labels and generators but another topic and other user voices."""
        block, cell, cells = self._planned(slot.index)[1]
        place = block + attempt, cell, cells
        same_tts = replace(self, voices={slot.tts: self.voices[slot.tts]})
        cast = same_tts._cast(slot.index, slot.language, slot.labels, self.speakers(slot.labels), place)
        return replace(cast, llm=slot.llm, topic=self._rotate("topic", self.topics, *place), replaces=slot.replaces)

    def users(self, tts: str, language: str, traits: Traits) -> list[Voice]:
        return fitting(_able(self._for_users(tts), language, self.user_emotions), traits)

    def assistants(self, tts: str, language: str) -> list[Voice]:
        return _able(self._for_assistant(tts, language), language, self.reply_emotions)

    def _for_assistant(self, tts: str, language: str) -> list[Voice]:
        return [own] if (own := self.assistant_voices.get((tts, language))) else self.voices[tts]

    def _for_users(self, tts: str) -> list[Voice]:
        reserved = {voice.person for (owner, _), voice in self.assistant_voices.items() if owner == tts}
        return [voice for voice in self.voices[tts] if voice.person not in reserved]

    def _planned(self, index: int) -> tuple[dict[str, str], tuple[int, int, int]]:
        """A slot's labels and language, and its block, its cell and the number of cells."""
        axes = self.labels | {"language": self.languages}
        cells = math.prod(map(len, axes.values()))
        block, position = divmod(index - self.first_index, cells)
        labels, cell = self._combination(axes, block, position)
        return labels, (block, cell, cells)

    def _cast(
        self, index: int, language: str, labels: dict[str, str], speakers: list[Traits], place: tuple[int, int, int]
    ) -> Slot:
        block, cell, cells = place
        tts = self._rotate("tts", list(self.voices), *place)
        # A cell meets each TTS once in so many blocks, so this counts its visits to this one.
        visit = block // len(self.voices), cell, cells
        users: list[Voice] = []
        for traits in speakers:
            # The plan has made sure of a fitting voice for every label, but not for a recorded speaker's history.
            able = fitting(users, traits)[:1] or self.users(tts, language, traits) or self.users(tts, language, {})
            users.append(self._rotate("user", able or [_NOBODY], *visit))
        able = self.assistants(tts, language)
        people = {user.person for user in users}
        others = [voice for voice in able if voice.person not in people and voice.age != "child"]
        return Slot(
            split=self.split,
            index=index,
            seed=seed_from(self.seed, self.split, index),
            language=language,
            labels=labels,
            topic=None,
            llm=self._rotate("llm", self.llms, *place),
            tts=tts,
            user_voices=tuple(users),
            assistant_voice=self._rotate("assistant", others or able or [_NOBODY], *visit),
        )

    def _combination(self, axes: dict[str, list[str]], block: int, position: int) -> tuple[dict[str, str], int]:
        """Walk the grid of labels diagonally, which keeps every axis level at every point of the walk."""
        chosen, cell, span = {}, 0, 1
        for axis, values in axes.items():
            count = len(values)
            step = (position + position % (span * count) // math.lcm(span, count)) % count
            at = _shuffled(count, self.seed, self._stream, axis, block)[step]
            chosen[axis], cell, span = values[at], cell * count + at, span * count
        return chosen, cell

    def _rotate(self, factor: str, values: Sequence[T], turn: int, cell: int, cells: int) -> T:
        """Each cell gets every value once a cycle; the cells start spread out, and anew each cycle."""
        cycle, step = divmod(turn, len(values))
        start = _shuffled(cells, self.seed, self._stream, factor, cycle, "start")[cell]
        start = start * len(values) // cells if cells < len(values) else start
        return values[_shuffled(len(values), self.seed, self._stream, factor, cycle)[(start + step) % len(values)]]


def fitting(voices: list[Voice], traits: Traits) -> list[Voice]:
    """Gender and age are true of a clip only if they are true of its voice."""
    return [voice for voice in voices if all(getattr(voice, axis) == label for axis, label in traits.items())]


def _able(voices: list[Voice], language: str, emotions: frozenset[str]) -> list[Voice]:
    return [
        voice
        for voice in voices
        if voice.language in (None, language) and (voice.emotions is None or emotions <= set(voice.emotions))
    ]


@lru_cache(maxsize=256)
def _shuffled(count: int, *seed: object) -> list[int]:
    # By hash, as `random` promises no stable sequence between Python versions.
    return sorted(range(count), key=lambda item: digest(seed, item))
