"""`grader`: ms-swift records that teach a model to grade one spoken reply, by supervised training and by GRPO."""

import hashlib

from tonewright.export.base import Format
from tonewright.export.chat import AUDIO
from tonewright.export.omissions import LeftOut
from tonewright.export.output import Item
from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Turn

_TASK = "Grade the assistant's reply to the user from 1 to 4 by this rubric. Weigh both the words and how they sound."
_ANSWER = "Give your reason between <think> and </think>, and then the grade between <answer> and </answer>."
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
        row = item.row
        turns = list(row.turns())
        context, replies = turns[: len(row.history) + 1], turns[len(row.history) + 1 :]
        if not (graded := [(target, turn) for target, turn in replies if turn.grade is not None]):
            raise LeftOut("no_grades")
        rubric = rubric_for(row.task, has_situation=row.situation is not None)
        heard = [target for target, turn in context if turn.role == "user" and target in item.clips]
        lines = [_TASK, *(f"{grade}: {meaning}" for grade, meaning in enumerate(rubric, 1)), ""]
        lines += [f"{turn.role.title()}: {AUDIO if name in heard else _words(item, turn)}" for name, turn in context]
        clips = [self.output.clip(item, target) for target in heard]
        # All are heard or all are read, or the difference could tell the grades apart.
        is_spoken = all(target in item.clips for target, _ in graded)
        if not is_spoken:
            item.notes.add("replies_as_text")
        # A row stores its replies in the order of their grades.
        for target, turn in sorted(graded, key=lambda reply: digest(row.id, reply[1].text, reply[1].sha256)):
            asked = [*lines, f"Reply to grade: {AUDIO if is_spoken else _words(item, turn)}", "", _ANSWER]
            audios = [*clips, self._reply_clip(item, target)] if is_spoken else clips
            self._write(item, target, turn, "\n".join(asked), audios)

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


def _words(item: Item, turn: Turn) -> str:
    """A turn's text on one line, so that it cannot pose as another turn."""
    return item.plain(" ".join(turn.text.split()))
