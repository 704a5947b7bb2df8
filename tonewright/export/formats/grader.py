"""`grader`: ms-swift records that teach a model to grade one spoken reply, by supervised training and by GRPO."""

import hashlib

from tonewright.export.base import Format
from tonewright.export.chat import AUDIO
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item
from tonewright.recipes.common.grading import grading_questions
from tonewright.schemas.dialogue import Turn

_PLUGIN = '''\
"""Tonewright's reward for ms-swift: swift rlhf --rlhf_type grpo --external_plugins reward.py --reward_funcs grade"""

from swift.rewards import ORM, orms

from tonewright.api import grade_reward


class GradeReward(ORM):
    def __call__(self, completions, grade, **kwargs):
        return [grade_reward(text, int(true)) for text, true in zip(completions, grade)]


orms["grade"] = GradeReward'''


class Grader(Format):
    """Writes one record for each graded reply, under the `id` and `target` by which `evaluate` scores it."""

    takes_tokens = False

    def add(self, item: Item) -> None:
        if not (questions := grading_questions(item.row, item.clips, item.plain)):
            raise LeftOut("no_grades")
        context = [self.output.clip(item, name) for name in questions[0].clips if name != questions[0].target]
        for question in questions:
            is_spoken = question.target in question.clips
            if not is_spoken:
                item.notes.add("replies_as_text")
            audios = [*context, self._reply_clip(item, question.target)] if is_spoken else context
            self._write(item, question.target, question.reply, AUDIO.join(question.texts), audios)

    def finish(self) -> None:
        self.output.line("reward.py", _PLUGIN)

    def _reply_clip(self, item: Item, target: str) -> str:
        """Store the clip under its hash, since its number is its grade."""
        flac = item.clips[target]
        return self.output.clip(item, f"response-{hashlib.sha256(flac).hexdigest()[:12]}", flac=flac)

    def _write(self, item: Item, target: str, turn: Turn, asked: str, clips: list[str]) -> None:
        question = {"role": "user", "content": asked}
        answer = f"<think>\n{item.plain(turn.rationale or '')}\n</think>\n\n<answer>{turn.grade}</answer>"
        record = {
            "id": item.row.id,
            "target": target,
            "messages": [question, {"role": "assistant", "content": answer}],
            "audios": [self.output.absolute(name) for name in clips],
            "grade": turn.grade,
            "is_disputed": turn.grade_verified is False,
        }
        self.output.record(f"{item.split}.jsonl", record)
        self.output.record(f"grpo/{item.split}.jsonl", record | {"messages": [question]})
