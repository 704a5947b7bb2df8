"""`preference`: chosen and rejected pairs from the grades, in the shapes of TRL, ms-swift and LLaMA-Factory."""

from pathlib import PurePosixPath
from typing import Any

from tonewright.export.base import Format
from tonewright.export.chat import Chat, prompt
from tonewright.export.formats.llamafactory import LlamaFactory, entry
from tonewright.export.formats.swift import Swift
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item
from tonewright.export.targets import Pair, Reply, is_graded, pairs


class Preference(Format):
    """Writes each pair once for each trainer. Pairs that differ only in delivery go to `delivery/` alone."""

    def add(self, item: Item) -> None:
        row = item.row
        if not is_graded(row):
            raise LeftOut("no_grades")
        if not (found := list(pairs(row))):
            raise LeftOut("no_pair")
        chat = prompt(item)
        for pair in found:
            self._write(item, chat, pair)
        disputed = any(turn.grade_verified is False for turn in row.responses)
        unused = {"disputed_grade": disputed, "think": row.think, "questions": row.questions}
        item.notes |= {reason for reason, present in unused.items() if present}

    def finish(self) -> None:
        names = [PurePosixPath(name) for name in self.output.records if name.startswith("llamafactory/")]
        self.output.document("dataset_info.json", {name.stem: entry(str(name), True) for name in names})

    def _write(self, item: Item, chat: Chat, pair: Pair) -> None:
        output, file = self.output, f"{item.split}.jsonl"
        chosen, rejected = (
            {"role": "assistant", "content": item.plain(reply.turn.text)} for reply in (pair.chosen, pair.rejected)
        )
        asked = Swift.record(output, item, chat)
        about = self._about(item, "chosen", pair.chosen) | self._about(item, "rejected", pair.rejected)
        record = {
            "id": item.row.id,
            "prompt": asked["messages"],
            "chosen": [chosen],
            "rejected": [rejected],
            "audios": asked["audios"],
            **about,
        }
        if not pair.in_words:
            output.record(f"delivery/{file}", record)
            return
        # TRL reads no audio, so its prompt holds the user's words.
        output.record(file, record | {"prompt": Swift.record(output, item, prompt(item, as_text=True))["messages"]})
        answered = {"messages": [*asked["messages"], chosen], "rejected_response": rejected["content"]}
        output.record(f"swift/{file}", asked | answered | about)
        ranked = {"chosen": chosen, "rejected": rejected}
        output.record(f"llamafactory/{file}", LlamaFactory.record(output, item, chat) | ranked | about)

    def _about(self, item: Item, side: str, reply: Reply) -> dict[str, Any]:
        audio = self.output.absolute(self.output.clip(item, reply.target)) if reply.target in item.clips else ""
        about = {"grade": reply.grade, "emotion": reply.turn.emotion or "", "audio": audio}
        if self.output.tokenizer:
            about["speech_tokens"] = self.output.reply_tokens(item, reply.target)
        return {f"{side}_{name}": value for name, value in about.items()}
