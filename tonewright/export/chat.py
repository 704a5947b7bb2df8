"""Convert a dialogue to chat messages, with the user's turns as audio and the assistant's as text."""

import json
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from tonewright.export.base import Format
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item, Output
from tonewright.export.targets import TOP_GRADE, answer, is_graded
from tonewright.schemas.dialogue import Turn

AUDIO = "<audio>"


@dataclass
class Message:
    """One chat message, before a format gives it the trainer's field names."""

    role: str  # user, assistant or tool
    text: str
    clips: list[str] = field(default_factory=list)  # the turns behind its audio marks
    calls: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Chat:
    """A conversation, with the tools that it may call."""

    messages: list[Message]
    tools: list[dict[str, Any]] = field(default_factory=list)
    emotion: str | None = None  # that the last message should be spoken with
    replies: list[str] = field(default_factory=list)  # the names of the assistant's turns

    @property
    def clips(self) -> list[str]:
        return [target for message in self.messages for target in message.clips]


class ChatFormat(Format):
    """A format with two JSON Lines files for each split: its conversations, and its multiple-choice questions."""

    @staticmethod
    @abstractmethod
    def record(output: Output, item: Item, chat: Chat) -> dict[str, Any]: ...

    @staticmethod
    @abstractmethod
    def clip_path(output: Output, item: Item, target: str) -> str:
        """Store a turn's clip, and return the path by which the trainer finds it."""

    def add(self, item: Item) -> None:
        for question in questions(item):
            self.output.record(f"questions/{item.split}.jsonl", self.record(self.output, item, question))
        chat = conversation(item)
        record = self.record(self.output, item, chat)
        record |= {"query_emotion": item.row.query.emotion or "", "reply_emotion": chat.emotion or ""}
        # Not in `audios`, which these trainers match with the marks and only ever take as input.
        record["reply_audios"] = [
            self.clip_path(self.output, item, target) if target in item.clips else "" for target in chat.replies
        ]
        if self.output.tokenizer:
            record["reply_speech_tokens"] = [self.output.reply_tokens(item, target) for target in chat.replies]
        self.output.record(f"{item.split}.jsonl", record)


def prompt(item: Item, as_text: bool = False) -> Chat:
    """Return the history and the query. A spoken user turn is an audio mark, or with `as_text` its words."""
    if "query" not in item.clips:
        raise LeftOut("no_query_audio")
    chat = Chat([], _objects(item, item.row.tools, "name"))
    for target, turn in list(item.row.turns())[: len(item.row.history) + 1]:
        if turn.role == "user" or chat.messages:
            _append(chat, _message(item, target, turn, as_text))
            chat.replies += [target] if turn.role == "assistant" else []
        else:
            item.notes.add("opening_reply")
    return chat


def conversation(item: Item) -> Chat:
    """Return the prompt and its answer, which opens with the think text if there is one."""
    row, replies = item.row, answer(item.row)
    if any(turn.grade not in (None, TOP_GRADE) for turn in row.history):
        raise LeftOut("low_graded_history")
    chat = prompt(item)
    first = len(chat.messages)
    for target, turn in replies:
        _append(chat, _message(item, target, turn))
        chat.replies += [target] if turn.role == "assistant" else []
    if chat.messages[-1].role != "assistant":
        raise LeftOut("no_reply")
    if row.think:
        chat.messages[first].text = f"<think>\n{item.plain(row.think)}\n</think>\n\n{chat.messages[first].text}"
    if is_graded(row) and len(row.responses) > 1:
        item.notes.add("lower_grades")
    chat.emotion = replies[-1].turn.emotion
    return chat


def questions(item: Item) -> Iterator[Chat]:
    """Each multiple-choice question about the query, answered by its letter and words."""
    for question in item.row.questions if "query" in item.clips else []:
        choices = [
            f"{letter}. {item.plain(text)}" for letter, text in zip(ascii_uppercase, question.choices, strict=False)
        ]
        asked = "\n".join([AUDIO + item.plain(question.question), *choices])
        yield Chat([Message("user", asked, ["query"]), Message("assistant", choices[question.answer])])


def _message(item: Item, target: str, turn: Turn, as_text: bool = False) -> Message:
    if turn.role == "user" and target in item.clips and not as_text:
        return Message("user", AUDIO, [target])  # without its words, or a model need not listen
    return Message(turn.role, item.plain(turn.text), calls=_objects(item, turn.tool_calls, "name", "arguments"))


def _append(chat: Chat, message: Message) -> None:
    """Add a message, merging it with the last if the speaker is the same, as chat templates need alternating roles."""
    last = chat.messages[-1] if chat.messages else None
    if last and last.role == message.role != "tool":
        last.text += "\n" + message.text
        last.clips += message.clips
        last.calls += message.calls
    elif last and {last.role, message.role} == {"user", "tool"}:
        raise LeftOut("broken_tool_call")
    else:
        chat.messages.append(message)


def _objects(item: Item, text: str | None, *keys: str) -> list[dict[str, Any]]:
    try:
        # Written out again first, since JSON can spell a mark with escapes.
        found = json.loads(item.plain(json.dumps(json.loads(text or "[]"), ensure_ascii=False)))
    except ValueError:
        raise LeftOut("broken_tool_call") from None
    if not (isinstance(found, list) and all(isinstance(one, dict) and one.keys() >= set(keys) for one in found)):
        raise LeftOut("broken_tool_call")
    return found
