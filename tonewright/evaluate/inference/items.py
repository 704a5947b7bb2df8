"""What a model is shown under each protocol. No label, id, file name or position of a reply is among it."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from tonewright.recipes.common.grading import grading_questions
from tonewright.schemas.dialogue import Dialogue

Clips = Mapping[str, bytes]  # FLAC, by the turn's name, such as `query`
Content = list[str | bytes]  # text and clips, in order

_ASK_FOR_A_LETTER = {"zh": "请只回答一个选项的字母。", "en": "Answer with the letter of one choice."}


@dataclass(frozen=True)
class Item:
    """One request to the model. `id` and `target` go only into the replies file."""

    id: str
    target: str | None
    messages: list[tuple[str, Content]]  # each with its role
    tools: list[dict[str, Any]] = field(default_factory=list)
    wants_speech: bool = False


def _replies(row: Dialogue, clips: Clips) -> Iterator[Item]:
    yield Item(row.id, None, _dialogue(row, clips), json.loads(row.tools or "[]"), wants_speech=True)


def _choices(row: Dialogue, clips: Clips) -> Iterator[Item]:
    *earlier, (role, query) = _dialogue(row, clips)
    for number, question in enumerate(row.questions, 1):
        choices = [f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, question.choices, strict=False)]
        lines = [question.question, *choices, _ASK_FOR_A_LETTER.get(row.language, _ASK_FOR_A_LETTER["en"])]
        yield Item(row.id, f"question-{number}", [*earlier, (role, [*query, _escaped("\n".join(lines))])])


def _grades(row: Dialogue, clips: Clips) -> Iterator[Item]:
    for question in grading_questions(row, clips, _escaped):
        content: Content = [question.texts[0]]
        for name, text in zip(question.clips, question.texts[1:], strict=True):
            content += [clips[name], text]
        yield Item(row.id, question.target, [("user", content)])


def _dialogue(row: Dialogue, clips: Clips) -> list[tuple[str, Content]]:
    """The turns up to the query. The user is heard, and the assistant's turns are text, as chat servers take them."""
    turns = list(row.turns())[: len(row.history) + 1]
    return [
        (turn.role, [clips[name] if turn.role == "user" and name in clips else _escaped(turn.text)])
        for name, turn in turns
        if turn.is_spoken
    ]


def _escaped(text: str) -> str:
    """Keep a server from reading a dataset's text as a token of its chat template, such as `<audio>`."""
    return text.replace("<", "‹").replace(">", "›")


# Three protocols score the same spoken reply, so one run of the model serves them all.
ITEMS: dict[str, Callable[[Dialogue, Clips], Iterator[Item]]] = {
    "grades": _grades,
    "empathy": _replies,
    "choices": _choices,
    "coherence": _replies,
    "control": _replies,
}
