"""The questions of a blind listening test, their order, and what the browser may know of them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.errors import CheckFailed
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.labels import EMOTIONS, QUERY_EMOTIONS
from tonewright.store.clips import ClipStore

_RATE = 24_000  # one for all, since a clip's own rate would name its engine
_NATURALNESS = ("Completely unnatural", "Mostly unnatural", "In between", "Mostly natural", "Completely natural")


@dataclass(frozen=True)
class RatingItem:
    """One question about one turn."""

    row: Dialogue
    target: str
    turn: Turn
    question: str  # emotion, grade or naturalness

    @property
    def name(self) -> str:
        return f"{self.row.id}/{self.target}/{self.question}"

    @property
    def choices(self) -> dict[str, str]:
        """Answer -> its wording. Every emotion is offered, whichever the dataset has."""
        if self.question == "emotion":
            return {emotion: emotion for emotion in (QUERY_EMOTIONS if self.turn.role == "user" else EMOTIONS)}
        rubric = rubric_for(self.row.task, has_situation=self.row.situation is not None)
        scale = rubric if self.question == "grade" else _NATURALNESS
        return {str(number): wording for number, wording in enumerate(scale, 1)}

    @property
    def heard(self) -> list[tuple[str, Turn]]:
        """The turns to play. A grade needs the conversation before the reply; other questions use the clip alone."""
        before = list(self.row.turns())[: len(self.row.history) + 1] if self.question == "grade" else []
        return [*before, (self.target, self.turn)]

    def gives_away(self, emotion: "RatingItem") -> bool:
        """Whether this item would give away the answer to an emotion question about the same row.

        A turn's words may, and so may any reply, since a good one names the user's emotion.
        """
        shows_words = self.question != "emotion" and emotion.target in dict(self.heard)
        return shows_words or (self.turn.role != "user" and emotion.turn.role == "user")


class BlindSample:
    """The items that every rater of a study gets, in their order and under keys that say nothing of them."""

    def __init__(self, rows: Sequence[Dialogue], clips: ClipStore, salt: str, version: int) -> None:
        self.dialogues, self.version, self._salt, self._store = len(rows), version, salt, clips
        self._clips = {self._key(row.id, at): turn.sha256 for row in rows for at, turn in row.turns() if turn.sha256}
        self.waits_for: dict[str, set[str]] = {}  # an item -> the emotion questions that it would give away
        placed = []
        for row in rows:
            items, places = {self._key(item.name): item for item in items_of(row)}, self._places(row)
            emotions = {key: item for key, item in items.items() if item.question == "emotion"}
            for key, item in items.items():
                self.waits_for[key] = {other for other, emotion in emotions.items() if item.gives_away(emotion)}
                placed.append((places[item.target], key, item))
        self.items = {key: item for _, key, item in sorted(placed, key=lambda entry: entry[0])}

    def is_held(self, key: str, answered: Container[str]) -> bool:
        """Whether an item is kept from a rater who has answered these items."""
        return not all(other in answered for other in self.waits_for[key])

    def for_browser(self, key: str, answered: Container[str]) -> dict[str, Any]:
        """An item as the page shows it, or only its key while it is held back."""
        if self.is_held(key, answered):
            return {"key": key}
        item = self.items[key]
        turns = [self._turn(item, target, turn) for target, turn in item.heard]
        return {"key": key, "question": item.question, "choices": list(item.choices.items()), "turns": turns}

    def wav(self, key: str) -> bytes | None:
        if key not in self._clips:
            return None
        try:
            return decode(self._store.get(self._clips[key]) or b"").resampled(_RATE).encode("WAV")
        except UnreadableAudio:
            raise CheckFailed("A clip of the study is missing or damaged. `rate --new` copies it again.") from None

    def _places(self, row: Dialogue) -> dict[str, str]:
        """Each turn's sort key. Turns are shuffled across dialogues, so that no grade follows from its place.

        Within a dialogue the user's turns come first, then the earlier replies, so that no item is held back.
        """
        keys = {target: self._key("order", row.id, target) for target, _ in row.turns()}
        context = list(row.turns())[: len(row.history) + 1]
        first = [target for target, turn in sorted(context, key=lambda pair: pair[1].role != "user")]
        replies = sorted(keys.keys() - set(first), key=keys.__getitem__)
        return dict(zip([*first, *replies], sorted(keys.values()), strict=True))

    def _turn(self, item: RatingItem, target: str, turn: Turn) -> dict[str, Any]:
        clip = self._key(item.row.id, target)
        # An emotion is to be heard, not read.
        text = None if item.question == "emotion" else turn.text
        return {"role": turn.role, "text": text, "clip": clip if clip in self._clips else None}

    def _key(self, *parts: str) -> str:
        return digest(self._salt, parts)[:20]


def items_of(row: Dialogue) -> list[RatingItem]:
    """The questions about every turn of a row, the earlier turns included."""
    items = []
    for target, turn in row.turns():
        is_spoken, is_graded = turn.sha256 is not None, turn.grade is not None and target.startswith("response")
        asked = {"emotion": is_spoken, "naturalness": is_spoken, "grade": is_graded}
        items += [RatingItem(row, target, turn, question) for question, applies in asked.items() if applies]
    return items
