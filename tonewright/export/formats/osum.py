"""`osum`: OSUM-EChat's records, under the tasks that need no speech tokens."""

import re
from dataclasses import dataclass
from typing import Any

from tonewright.audio.clip import decode
from tonewright.export.base import Format
from tonewright.export.formats.osum_shards import ShardWriter
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item, Output
from tonewright.export.targets import answer, is_graded
from tonewright.schemas.dialogue import Turn
from tonewright.schemas.labels import NO_SOUND

_RATE = 16_000
_RESPELLED = {
    "angry": "anger",
    "fearful": "fear",
    "disgusted": "disgust",
    "surprised": "surprise",
    "scream": "screaming",
    "throat_clearing": "throat clearing",
}
_CAPTIONS = ("laugh", "cough", "cry", "scream", "sigh", "throat_clearing", "sneeze")
_REPLY_TAGS = {
    "neutral": "<中立>",
    "happy": "<开心>",
    "sad": "<悲伤>",
    "angry": "<愤怒>",
    "fearful": "<害怕>",
    "disgusted": "<厌恶>",
    "surprised": "<惊讶>",
    "comforting": "<安慰鼓励>",
    "sorry": "<抱歉>",
}
_TASKS = {"q_emotion": "<EMOTION>", "age": "<AGE>", "gender": "<GENDER>", "caption": "<CAPTION>"}
# What its loader drops in `txt`, as of OSUM f2bcfac.
_BLOCKED = re.compile(
    r"[Hh]elper|Chat ?Bot|chat ?bot|ChatGPT|chatgpt|AI [Aa]gent|virtual assistant|QWEN|MOSS( Assistant|助手)|语言模型"
    r"|小智(机器人|助手|AI助手|Bot)|(Assistant|AI)小智|(小红小|晓明|阿丽小|王磊AI|张伟|刘洋AI小|陈晨智能)助手"
    r"|(小刚|李娜)AI|(阿强|赵敏)Bot|VirtualAssistant李娜"
)


@dataclass(frozen=True)
class _Query:
    turn: Turn
    name: str
    wav: bytes
    seconds: float


class Osum(Format):
    """Writes one chat record for each dialogue, and one understanding record for each label of its query."""

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._shards: dict[str, ShardWriter] = {}

    def add(self, item: Item) -> None:
        row = item.row
        # The opening exchange needs no context. A graded row's history only sets the scene for its replies.
        first = [(turn.role, turn.grade) for turn in row.history[:2]]
        opening = first == [("user", None), ("assistant", None)] and "history-1" in item.clips and not is_graded(row)
        target, turn = ("history-1", row.history[0]) if opening else ("query", row.query)
        if target not in item.clips:
            raise LeftOut("no_query_audio")
        clip = decode(item.clips[target]).resampled(_RATE)
        if not 0.2 <= clip.duration <= 200:
            raise LeftOut("length")
        name = f"{item.split}/wav/{item.clip_name(target, 'wav')}"
        query = _Query(turn, name, clip.encode("WAV"), round(clip.duration, 3))
        words = item.plain(turn.text)
        self._understanding(item, query, words)

        if row.history and not opening:
            raise LeftOut("history")
        replies = [row.history[1]] if opening else [reply.turn for reply in answer(row)]
        if any(reply.tool_calls or reply.role == "tool" for reply in replies):
            raise LeftOut("tool_calls")
        text = _REPLY_TAGS.get(replies[0].emotion or "", "") + item.plain(" ".join(reply.text for reply in replies))
        think = {"think_str": item.plain(row.think)} if row.think and not opening else {}
        # An empty `question` would drop the record.
        extra = ({"question": words} if words else {}) | think
        self._write(item, item.split, item.key, "<S2TCHAT> <THINKER>" if think else "<S2TCHAT>", text, query, extra)
        unused = {"later_turns": opening, "lower_grades": is_graded(row), "questions": row.questions}
        item.notes |= {reason for reason, present in unused.items() if present}

    def _understanding(self, item: Item, query: _Query, words: str) -> None:
        """Write a transcribe-and-label record for each label. A `question` would give the words away."""
        for field, tag in _labels(query.turn).items():
            task, key = f"<TRANSCRIBE> {_TASKS[field]}", f"{item.key}-{field}"
            try:
                self._write(item, f"{item.split}/understanding", key, task, words + tag, query, {})
            except LeftOut as error:
                item.notes.add(error.reason)

    def _write(
        self, item: Item, folder: str, key: str, task: str, text: str, query: _Query, extra: dict[str, Any]
    ) -> None:
        if _BLOCKED.search(text):
            raise LeftOut("blocked_word")
        tokens = _tokens(text + extra.get("think_str", ""))
        if tokens > 1200 or tokens + _tokens(query.turn.text) + query.seconds * 12.5 > 1940:
            raise LeftOut("length")
        if not (path := self.output.path(query.name)).exists():  # its records share it
            path.write_bytes(query.wav)
        turn = query.turn
        record = {
            "key": key,
            "wav": self.output.absolute(query.name),
            "txt": text,
            "task": task,
            "lang": item.row.language,
            "speaker": turn.voice or "none",
            "emotion": turn.emotion or "none",
            "gender": turn.gender or "none",
            "extra": {"dialogue_id": item.row.id, **extra, **_labels(turn), "duration": query.seconds},
        }
        if folder not in self._shards:
            self._shards[folder] = ShardWriter(self.output, folder)
        self._shards[folder].add(record, query.wav)


def _labels(turn: Turn) -> dict[str, str]:
    caption = None if turn.event in (None, NO_SOUND) else turn.event if turn.event in _CAPTIONS else "other"
    labels = {"q_emotion": turn.emotion, "age": turn.age, "gender": turn.gender, "caption": caption}
    return {field: f"<{_RESPELLED.get(label, label).upper()}>" for field, label in labels.items() if label}


def _tokens(text: str) -> float:
    """Overestimate the token count: one for each Chinese character, or for three letters."""
    return len(text.encode()) / 3
