"""The questions of a blind listening test, their order, and what the browser may know of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tonewright.audio.clip import UnreadableAudio, decode
from tonewright.audit.database import Files, connect
from tonewright.errors import BadInput, CheckFailed
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.labels import EMOTIONS, QUERY_EMOTIONS
from tonewright.store.dataset import require_manifest
from tonewright.web.report.subsample import subsample_views
from tonewright.web.sample import clips_of, draw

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
            return {emotion: emotion for emotion in (QUERY_EMOTIONS if self.target == "query" else EMOTIONS)}
        rubric = rubric_for(self.row.task, has_situation=self.row.situation is not None)
        scale = rubric if self.question == "grade" else _NATURALNESS
        return {str(number): wording for number, wording in enumerate(scale, 1)}

    @property
    def heard(self) -> list[tuple[str, Turn]]:
        """The turns to play. A grade needs the conversation before the reply; other questions use the clip alone."""
        before = list(self.row.turns())[: len(self.row.history) + 1] if self.question == "grade" else []
        return [*before, (self.target, self.turn)]


class BlindSample:
    """The items that every rater of one version gets. Its clips are held in memory, so a rebuild cannot change them."""

    def __init__(self, folder: Path, size: int) -> None:
        manifest = require_manifest(folder)
        with connect(Files.listed(folder)) as database:
            subsample_views(database, folder, manifest)
            drawn = draw(database, folder, Dialogue, size)
        self.dialogues = len(drawn)
        self._salt = digest([shard.sha256 for shard in manifest.shards])
        self._clips = {self._key(row_id, target): flac for row_id, target, flac in clips_of(drawn)}
        # Turns are shuffled across dialogues, so that no grade follows from its place or from the other three.
        places = {row.id: self._places(row) for row, _ in drawn}
        items = [item for row, _ in drawn for item in _items(row)]
        items.sort(key=lambda item: places[item.row.id][item.target])
        self.items = {self._key(item.name): item for item in items}
        if not items:
            raise BadInput(f"{folder} has no clips or graded replies to rate.")

    def for_browser(self) -> list[dict[str, Any]]:
        return [
            {
                "key": key,
                "question": item.question,
                "choices": list(item.choices.items()),
                "turns": [self._turn(item, target, turn) for target, turn in item.heard],
            }
            for key, item in self.items.items()
        ]

    def wav(self, key: str) -> bytes | None:
        if key not in self._clips:
            return None
        try:
            return decode(self._clips[key]).resampled(_RATE).encode("WAV")
        except UnreadableAudio as error:
            raise CheckFailed(f"A clip cannot be played: {error}. `tonewright verify` names it.") from None

    def _places(self, row: Dialogue) -> dict[str, str]:
        """Return each turn's sort key. The query comes first, since a good reply names the query's emotion."""
        keys = {target: self._key("order", row.id, target) for target, _ in list(row.turns())[len(row.history) :]}
        first = min(keys, key=keys.__getitem__)
        return keys | {first: keys["query"], "query": keys[first]}

    def _turn(self, item: RatingItem, target: str, turn: Turn) -> dict[str, Any]:
        clip = self._key(item.row.id, target)
        # An emotion is to be heard, not read.
        text = None if item.question == "emotion" else turn.text
        return {"role": turn.role, "text": text, "clip": clip if clip in self._clips else None}

    def _key(self, *parts: str) -> str:
        return digest(self._salt, parts)[:20]


def _items(row: Dialogue) -> Iterator[RatingItem]:
    for target, turn in list(row.turns())[len(row.history) :]:
        spoken = turn.sha256 is not None
        asked = {"emotion": spoken, "naturalness": spoken, "grade": turn.grade is not None}
        yield from (RatingItem(row, target, turn, question) for question, applies in asked.items() if applies)
