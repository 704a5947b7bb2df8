"""Convert one row's cells into the turns of a script."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tonewright.errors import BadInput
from tonewright.files.text import parse_json
from tonewright.schemas import labels
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.source import Source

_SPEAKER_TAG = r"(?:[AB]|(?i:user|assistant|speaker ?\d))\s?[:：]\s*"
_VOCABULARIES: dict[str, TypeAdapter[str]] = {
    "emotion": TypeAdapter(labels.QueryEmotion),
    "reply_emotion": TypeAdapter(labels.Emotion),
    "gender": TypeAdapter(labels.Gender),
    "age": TypeAdapter(labels.Age),
    "rate": TypeAdapter(labels.Rate),
    "volume": TypeAdapter(labels.Volume),
    "event": TypeAdapter(labels.SoundLabel),
    "scene": TypeAdapter(labels.SoundLabel),
}


def to_script(source: Source, cells: dict[str, str], recorded: set[str]) -> Script:
    """Build the script, given the names of the row's audio fields in `recorded`.

    A recording without text has empty text until it is transcribed.
    """

    def speaker(field: str, audio: str) -> str | None:
        return source.speaker_prefix + cells[field] if field in cells and audio in recorded else None

    asked = {axis: _label(source, axis, cells.get(axis)) for axis in labels.LABEL_AXES}
    query = Turn(role="user", text=_words(cells.get("text", "")), voice=speaker("speaker", "audio"))
    reply = Turn(
        role="assistant",
        text=_words(cells.get("reply", "")),
        emotion=_label(source, "reply_emotion", cells.get("reply_emotion")),
        voice=speaker("reply_speaker", "reply_audio"),
    )
    return Script(
        history=_history(source, cells.get("history", "")),
        query=query.model_copy(update=asked),
        responses=[reply] if reply.text or "reply_audio" in recorded else [],
    )


def _words(cell: str) -> str:
    return " ".join(re.sub(rf"^\s*{_SPEAKER_TAG}", "", cell).split())


def _label(source: Source, field: str, cell: str | None) -> str | None:
    if cell is None or (spelling := source.values.get(cell.lower(), cell)) is None:
        return None
    try:
        return _VOCABULARIES[field].validate_python(spelling)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BadInput(f"{field}: {cause} (`values` can map it, or leave it out with null)") from None


def _history(source: Source, cell: str) -> list[Turn]:
    """Parse a JSON list, lines, or text with tags such as `A:`. By default the last turn is the assistant's."""
    opening, *tagged = re.split(rf"(?:^|(?<=\s))({_SPEAKER_TAG})", cell)
    items: list[Any] = opening.split("\n")
    for tag, words in zip(tagged[::2], tagged[1::2], strict=True):
        named = re.match("user|assistant", tag.lower())
        items += [{"role": named and named[0], "text": words}] if words.strip() else []
    if re.match(r'\[\s*["{\]\d]', cell):
        try:
            items = parse_json(cell)
        except ValueError as error:
            raise BadInput(f"history: it starts like a JSON list, but is not one ({error}).") from None
    parts: list[dict[str, Any]] = [
        item if isinstance(item, dict) else {"text": item} for item in items if item and str(item).strip()
    ]
    turns = []
    for number, part in enumerate(parts):
        role = part.get("role") or ("assistant" if (len(parts) - number) % 2 else "user")
        text = part.get("text") or part.get("content")
        if role not in ("user", "assistant") or not isinstance(text, str):
            raise BadInput(
                f"history: turn {number + 1} must be text, or have a `text` and the `role` user or assistant."
            )
        field = "emotion" if role == "user" else "reply_emotion"
        emotion = _label(source, field, str(part["emotion"]) if part.get("emotion") else None)
        turns.append(Turn(role=role, text=_words(text), emotion=emotion))
    return turns
