"""The result of rendering a turn's cues: the edited clip, and a record of each edit."""

from dataclasses import dataclass
from typing import Any, Literal

from tonewright.audio.clip import Clip
from tonewright.cues.bank import Sound
from tonewright.schemas.dialogue import Record


class Edit(Record):
    """A record of one audio edit: its arguments, what was measured afterwards, and the sound that it used."""

    name: Literal["rate", "volume", "event", "scene", "channel"]
    arguments: dict[str, Any]
    measured: dict[str, float]
    source: str | None = None
    source_sha256: str | None = None
    licence: str | None = None


@dataclass(frozen=True)
class Mix:
    """A turn's audio after its edits."""

    clip: Clip
    speech_span: tuple[float, float]  # in seconds, without the event
    edits: list[Edit]  # in the order applied


def credit(sound: Sound) -> dict[str, Any]:
    return {"source": sound.name, "source_sha256": sound.sha256, "licence": sound.licence}
