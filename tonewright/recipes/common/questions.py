"""Multiple-choice questions on a group of variants.

A group's rows get the same choices in the same order, each row with its own answer. So answers are evenly placed
within every group, and nothing but the audio tells them apart.
"""

from itertools import permutations

from tonewright.recipes.common.phrases import heard
from tonewright.schemas.dialogue import Question

# English and Mandarin.
QUESTIONS = {
    "emotion": ("Which emotion is in the speaker's voice?", "说话人用的是哪种语气？"),
    "gender": ("Who is speaking?", "这是谁的声音？"),
    "age": ("How old does the speaker sound?", "说话人听起来是什么年纪？"),
    "rate": ("How fast is the speech?", "说话人的语速如何？"),
    "volume": ("How loud is the speech?", "说话人的音量如何？"),
    "event": ("What does the speaker do besides speak?", "除了说话，说话人还发出了什么声音？"),
    "scene": ("What can be heard behind the speaker?", "说话人身后能听到什么？"),
    "situation": ("Judging by how this sounds, what is most likely going on?", "从声音判断，最可能是什么情况？"),
}


def questions_for(
    attribute: str, values: list[str], situations: list[str], language: str, turn: int
) -> list[list[Question]]:
    """For each row, given each row's value. `turn` counts the groups, and moves every variant through every place."""
    orders = list(permutations(range(len(values))))
    kinds = (
        (attribute, "perception", [heard(attribute, value, language) for value in values]),
        ("situation", "reasoning", situations),
    )
    rows: list[list[Question]] = [[] for _ in values]
    for number, (kind, level, texts) in enumerate(kinds):
        order = orders[(turn + 3 * number) % len(orders)]
        question, choices = QUESTIONS[kind][language == "zh"], [texts[row] for row in order]
        for answer, row in enumerate(order):
            asked = Question(question=question, choices=choices, answer=answer, level=level, attribute=attribute)
            rows[row].append(asked)
    return rows
