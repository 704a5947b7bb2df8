"""Multiple-choice questions on a group of variants.

A group's rows get the same choices in the same order, each row with its own answer. So answers are evenly placed
within every group, and nothing but the audio tells them apart.
"""

from itertools import permutations

from tonewright.languages.registry import wording_for
from tonewright.recipes.common.phrases import heard
from tonewright.schemas.dialogue import Question


def questions_for(
    attribute: str, values: list[str], situations: list[str], language: str, turn: int
) -> list[list[Question]]:
    """Each row's questions, given its value. `turn` is the group's number, which sets the order of the choices."""
    orders = list(permutations(range(len(values))))
    kinds = (
        (attribute, "perception", [heard(attribute, value, language) for value in values]),
        ("situation", "reasoning", situations),
    )
    rows: list[list[Question]] = [[] for _ in values]
    for number, (kind, level, texts) in enumerate(kinds):
        order = orders[(turn + 3 * number) % len(orders)]
        question, choices = wording_for(language).questions[kind], [texts[row] for row in order]
        for answer, row in enumerate(order):
            asked = Question(question=question, choices=choices, answer=answer, level=level, attribute=attribute)
            rows[row].append(asked)
    return rows
