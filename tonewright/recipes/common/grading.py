"""The question that asks a model to grade one reply. The `grader` export trains on it, and `infer` tests with it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from tonewright.recipes.common.rubrics import rubric_for
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Turn

_TASK = "Grade the assistant's reply to the user from 1 to 4 by this rubric. Weigh both the words and how they sound."
_ANSWER = "Give your reason between <think> and </think>, and then the grade between <answer> and </answer>."


@dataclass(frozen=True)
class GradingQuestion:
    """The question on one graded reply. Each of its `clips`, named like `query`, goes between two of its `texts`."""

    target: str
    reply: Turn
    texts: list[str]
    clips: list[str]


def grading_questions(row: Dialogue, spoken: Collection[str], escape: Callable[[str], str]) -> list[GradingQuestion]:
    """A question for each graded reply, in an order that says nothing of the grades.

    `spoken` names the turns that have a clip. `escape` makes the others' words safe to put in a prompt.
    """
    turns = list(row.turns())
    context, replies = turns[: len(row.history) + 1], turns[len(row.history) + 1 :]
    graded = [(target, turn) for target, turn in replies if turn.grade is not None]
    # All replies are heard or all are read, or the difference could tell the grades apart.
    heard = {target for target, turn in context if turn.role == "user" and target in spoken}
    heard |= {target for target, _ in graded} if all(target in spoken for target, _ in graded) else set()
    rubric = rubric_for(row.task, has_situation=row.situation is not None)
    opening = "\n".join([_TASK, *(f"{grade}: {meaning}" for grade, meaning in enumerate(rubric, 1)), ""])

    questions = []
    for target, reply in sorted(graded, key=lambda pair: digest(row.id, pair[1].text, pair[1].sha256)):
        texts, clips = [opening], []
        for name, turn in [*context, (target, reply)]:
            texts[-1] += f"\n{'Reply to grade' if name == target else turn.role.title()}: "
            if name in heard:
                texts.append("")
                clips.append(name)
            else:
                texts[-1] += escape(" ".join(turn.text.split()))  # on one line, so that it cannot pose as another turn
        texts[-1] += f"\n\n{_ANSWER}"
        questions.append(GradingQuestion(target, reply, texts, clips))
    return questions
