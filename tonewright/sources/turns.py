"""Convert one row's cells into the turns of a script."""

import re
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tonewright.errors import BadInput
from tonewright.files.text import parse_json
from tonewright.schemas import labels
from tonewright.schemas.dialogue import Script, Turn

_SPEAKER_TAG = r"(?:[AB]|(?i:user|assistant|speaker ?\d))\s?[:：]\s*"
_Values = dict[str, str | None]
# Windows-1252 punctuation that was decoded as Latin-1 became control codes.
_C1_CODES = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}
# A tokeniser's spaces in a contraction: I ’ m, it 's, do n't, don' t.
_SPACED = re.compile(
    r"(?<=\w) (['’]) ?(?=(?:[smtd]|re|ve|ll|clock|am)\b(?![-'’]))|(?<=n)(['’]) (?=t\b(?!-))|(?<=\w) (?=n['’]t\b)",
    re.IGNORECASE,
)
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


def to_script(cells: dict[str, str], recorded: set[str], values: _Values, speaker_prefix: str) -> Script:
    """Build the script, given the turns that are `recorded` and the source's spellings of labels.

    A recording without text has empty text until it is transcribed.
    """

    def speaker(field: str, target: str) -> str | None:
        return speaker_prefix + cells[field] if field in cells and target in recorded else None

    asked = {axis: _label(values, axis, cells.get(axis)) for axis in labels.LABEL_AXES}
    query = Turn(role="user", text=_words(cells.get("text", "")), voice=speaker("speaker", "query"))
    reply = Turn(
        role="assistant",
        text=_words(cells.get("reply", "")),
        emotion=_label(values, "reply_emotion", cells.get("reply_emotion")),
        voice=speaker("reply_speaker", "response-1"),
    )
    return Script(
        history=_history(values, cells.get("history", "")),
        query=query.model_copy(update=asked),
        responses=[reply] if reply.text or "response-1" in recorded else [],
    )


def _words(cell: str) -> str:
    """The cell as it would be written, without a speaker's tag or the marks of a corpus's tools."""
    cell = cell.translate(_C1_CODES).replace("_comma_", ",")
    return _SPACED.sub(r"\1\2", " ".join(re.sub(rf"^\s*{_SPEAKER_TAG}", "", cell).split()))


def _label(values: _Values, field: str, cell: str | None) -> str | None:
    if cell is None or (spelling := values.get(cell.lower(), cell)) is None:
        return None
    try:
        return _VOCABULARIES[field].validate_python(spelling)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise BadInput(f"{field}: {cause} (`values` can map it, or leave it out with null)") from None


def _history(values: _Values, cell: str) -> list[Turn]:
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
        emotion = _label(values, field, str(part["emotion"]) if part.get("emotion") else None)
        turns.append(Turn(role=role, text=_words(text), emotion=emotion))
    return turns
