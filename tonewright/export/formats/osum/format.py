"""`osum`: OSUM-EChat's records. With speech tokens the reply is speech, and without them text."""

from dataclasses import dataclass, replace
from typing import Any

from tonewright.audio.clip import decode
from tonewright.export.base import Format, TokenVocabulary
from tonewright.export.exchanges import Exchange, Utterance, exchanges
from tonewright.export.formats.osum.labels import BLOCKED, UNDERSTANDING_TASKS, query_tags, reply_tag
from tonewright.export.formats.osum.shards import ShardWriter
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item, Output
from tonewright.export.targets import is_graded
from tonewright.schemas.dialogue import Turn

_RATE = 16_000
_SPEECH_TASK = "<S2TCHAT> <TEXT2TOKEN>"
# The loader's limits, in tokens: of the text, and of the whole sequence less its own marks.
_LONGEST_TEXT, _LONGEST_SEQUENCE = 1200, 1940


@dataclass(frozen=True)
class _Query:
    """A user's clip as OSUM-EChat reads it."""

    turn: Turn
    name: str
    wav: bytes
    seconds: float


@dataclass(frozen=True)
class _Sample:
    """One training sample. `history` holds each earlier query with its reply's text."""

    key: str
    task: str
    query: _Query
    text: str
    extra: dict[str, Any]
    history: tuple[tuple[_Query, str], ...] = ()

    def check(self) -> None:
        """Raise LeftOut if the loader would drop it."""
        if any(BLOCKED.search(text) for text in (self.text, *(text for _, text in self.history))):
            raise LeftOut("blocked_word")
        words, speech = _tokens(self.text + self.extra.get("think_str", "")), self.extra.get("speech_token", [])
        # The loader counts an earlier turn's 10 ms frames and characters, and then an eighth of them again.
        earlier = sum(query.seconds * 100 + len(text) for query, text in self.history) * 9 / 8
        whole = words + _tokens(self.query.turn.text) + self.query.seconds * 12.5 + len(speech) + earlier
        if words > _LONGEST_TEXT or whole > _LONGEST_SEQUENCE:
            raise LeftOut("length")
        if speech and 0.8 * words >= len(speech) + 2:
            raise LeftOut("few_tokens")


class Osum(Format):
    """Writes one chat record for each dialogue, and one understanding record for each label of its query."""

    vocabulary = TokenVocabulary("OSUM-EChat", "CosyVoice-300M-25Hz", per_second=25, size=4096)

    def __init__(self, output: Output) -> None:
        super().__init__(output)
        self._shards: dict[str, ShardWriter] = {}

    def add(self, item: Item) -> None:
        if self.output.tokenizer:
            self._add_speech(item)
        else:
            self._add_text(item)

    def _add_text(self, item: Item) -> None:
        """The text tasks ignore earlier turns, so only a dialogue's opening exchange can be learned."""
        row = item.row
        first = [(turn.role, turn.grade) for turn in row.history[:2]]
        # A graded row's history only sets the scene for its replies.
        if first == [("user", None), ("assistant", None)] and "history-1" in item.clips and not is_graded(row):
            self._add_understanding(item, "history-1", row.history[0])
            user, reply = (
                Utterance(target, turn, item.plain(turn.text), item.clips.get(target))
                for target, turn in list(row.turns())[:2]
            )
            if reply.turn.tool_calls:
                raise LeftOut("tool_calls")
            exchange, think = Exchange(user, reply), None
            item.notes |= {"later_turns", *(["questions"] if row.questions else [])}
        else:
            self._add_understanding(item, "query", row.query)
            if row.history:
                raise LeftOut("history")
            exchange, think = exchanges(item)[-1], row.think
        sample = _chat(item, exchange, "<S2TCHAT>")
        if think:
            sample = replace(sample, task="<S2TCHAT> <THINKER>", extra=sample.extra | {"think_str": item.plain(think)})
        sample.check()
        self._write(item, item.split, self._with_reply_clips(item, sample, [exchange]))

    def _add_speech(self, item: Item) -> None:
        self._add_understanding(item, "query", item.row.query)
        *earlier, last = exchanges(item)
        if last.reply.flac is None:
            raise LeftOut("no_reply_audio")
        sample = _chat(item, last, _SPEECH_TASK)
        if not (tokens := self.output.tokens(last.reply.flac)):
            raise LeftOut("long_reply")
        sample.extra["speech_token"] = tokens
        for number, exchange in enumerate(earlier, 1):
            before = _chat(item, exchange, _SPEECH_TASK)
            sample = replace(sample, history=(*sample.history, (before.query, before.text)))
            sample.extra[f"speech_token_{number}"] = self.output.tokens(exchange.reply.flac)
        sample.check()
        if not all(sample.extra[f"speech_token_{number}"] for number in range(1, len(earlier) + 1)):
            item.notes.add("earlier_exchange")
        if think := item.row.think:
            sample = self._with_think(item, sample, think)
        folder = f"{item.split}/history" if earlier else item.split
        self._write(item, folder, self._with_reply_clips(item, sample, [*earlier, last]))

    @staticmethod
    def _with_think(item: Item, sample: _Sample, think: str) -> _Sample:
        """The sample under the think task, or as it is where the loader would drop that or ignore its history."""
        if sample.history:
            item.notes.add("think_with_history")
            return sample
        extra = sample.extra | {"think_str": item.plain(think)}
        try:
            (thinking := replace(sample, task=f"{_SPEECH_TASK} <THINK>", extra=extra)).check()
        except LeftOut:
            item.notes.add("long_think")
            return sample
        return thinking

    def _with_reply_clips(self, item: Item, sample: _Sample, said: list[Exchange]) -> _Sample:
        """Store the replies' clips at their own rate, from which the tokens were extracted."""
        paths = {}
        for number, exchange in enumerate(said, 1):
            if flac := exchange.reply.flac:
                name = f"{item.split}/wav/{item.clip_name(exchange.reply.target, 'wav')}"
                self.output.path(name).write_bytes(decode(flac).encode("WAV"))
                paths["a_wav_path" if number == len(said) else f"a_wav_path_{number}"] = self.output.absolute(name)
        return replace(sample, extra=sample.extra | paths)

    def _add_understanding(self, item: Item, target: str, turn: Turn) -> None:
        """Write a transcribe-and-label record for each label. A `question` would give the words away."""
        query = _query(item, target, turn, item.clips.get(target))
        for field, tag in query_tags(turn).items():
            task = f"<TRANSCRIBE> {UNDERSTANDING_TASKS[field]}"
            sample = _Sample(f"{item.key}-{field}", task, query, item.plain(turn.text) + tag, {})
            try:
                sample.check()
            except LeftOut as error:
                item.notes.add(error.reason)
            else:
                self._write(item, f"{item.split}/understanding", sample)

    def _write(self, item: Item, folder: str, sample: _Sample) -> None:
        query, turn = sample.query, sample.query.turn
        queries = [query, *(one for one, _ in sample.history)]
        for one in queries:
            self.output.path(one.name).write_bytes(one.wav)
        record: dict[str, Any] = {
            "key": sample.key,
            "wav": self.output.absolute(query.name),
            "txt": sample.text,
            "task": sample.task,
            "lang": item.row.language,
            "speaker": turn.voice or "none",
            "emotion": turn.emotion or "none",
            "gender": turn.gender or "none",
            "extra": {"dialogue_id": item.row.id, **sample.extra, **query_tags(turn), "duration": query.seconds},
        }
        if sample.history:
            record["history"] = [{"wav": self.output.absolute(one.name), "txt": text} for one, text in sample.history]
        if folder not in self._shards:
            self._shards[folder] = ShardWriter(self.output, folder)
        self._shards[folder].add(record, [one.wav for one in queries])


def _chat(item: Item, exchange: Exchange, task: str) -> _Sample:
    user, reply = exchange.user, exchange.reply
    # Turns that were joined get a name of their own, as the last one's clip is also in the understanding records.
    name = user.target if user.flac == item.clips.get(user.target) else f"{user.target}-joined"
    extra = {"question": user.text} if user.text else {}  # an empty one would drop the record
    return _Sample(item.key, task, _query(item, name, user.turn, user.flac), reply_tag(reply.turn) + reply.text, extra)


def _query(item: Item, target: str, turn: Turn, flac: bytes | None) -> _Query:
    if flac is None:
        raise LeftOut("no_query_audio")
    clip = decode(flac).resampled(_RATE)
    if not 0.2 <= clip.duration <= 200:
        raise LeftOut("length")
    name = f"{item.split}/wav/{item.clip_name(target, 'wav')}"
    return _Query(turn, name, clip.encode("WAV"), round(clip.duration, 3))


def _tokens(text: str) -> float:
    """Overestimate the token count: one for each Chinese character, or for three letters."""
    return len(text.encode()) / 3
