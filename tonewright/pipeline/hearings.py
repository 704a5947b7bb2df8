"""For the card: how often the gate's listener and the witness heard each label."""

import json
from collections import Counter

from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.manifest import Hearing


class Hearings:
    def __init__(self) -> None:
        self._clips, self._agreed = Counter[str](), Counter[tuple[str, str]]()
        self._known: dict[str, set[str]] = {}

    def count(self, row: Dialogue) -> None:
        for step in row.provenance:
            if step.stage in ("emotion", "witness") and not self._known.get(step.stage):
                self._known[step.stage] = set(json.loads(step.params).get("scores", ()))
        for _, turn in row.turns():
            if turn.emotion and turn.sha256:
                self._clips[turn.emotion] += 1
                self._agreed["emotion", turn.emotion] += turn.heard_emotion == turn.emotion
                self._agreed["witness", turn.emotion] += turn.witness_emotion == turn.emotion

    def by_emotion(self) -> dict[str, Hearing]:
        def agreed(stage: str, emotion: str) -> int | None:
            return self._agreed[stage, emotion] if emotion in self._known.get(stage, ()) else None

        return {
            emotion: Hearing(clips=clips, gate=agreed("emotion", emotion), witness=agreed("witness", emotion))
            for emotion, clips in sorted(self._clips.items())
            if any(emotion in known for known in self._known.values())
        }
