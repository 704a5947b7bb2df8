"""`choices`: multiple-choice accuracy, by EchoMind's levels and attributes."""

import re
from string import ascii_uppercase
from typing import Any

from tonewright.errors import BadInput
from tonewright.evaluate.answers import final_answer
from tonewright.evaluate.cells import number as to_number
from tonewright.evaluate.protocol import Protocol, Result, Scores
from tonewright.evaluate.replies import Reply, Unreadable
from tonewright.evaluate.rows import Row

_ALONE = re.compile(r"\A\W*([A-Za-z])\W*\Z")
_LISTED = re.compile(r"(?<!\S)\(?([A-Z])[.):：、]")
_NAMED = re.compile(
    r"(?i:answer|option|choice|答案|选项?)(?i:\s+is|是|为)?[\s\"':：(]*"
    r"(?![AI]['’]|[AI] (?!is |or |because )[a-z])([A-Z])(?![A-Za-z])"  # A and I are also words
)
_HEDGE = re.compile(r"\b[A-Z]\)?\s*(?:or|and|[,/或])\s*\(?[A-Z]\b(?!['’]| [a-z])")


class Choices(Protocol):
    columns = ("answer", "text")
    needs = "questions, which the `contrast` recipe makes"
    part = "question"
    uses_models = False

    def items(self, row: Row) -> dict[int, dict[str, Any]]:
        return {
            number: {"level": question.level, "attribute": question.attribute, "variant": row.variant}
            for number, question in enumerate(row.questions, 1)
        }

    def score(self, row: Row, number: int, reply: Reply) -> Result:
        question = row.questions[number - 1]
        stated = "answer" in reply.cells
        chosen = _stated(reply, question.choices) if stated else choice_in(reply.cells["text"], question.choices)
        if chosen is None:
            raise Unreadable("its text names no one choice")
        scores = self.lowest(row, number) | {"accuracy": chosen == question.answer}
        return Result(scores, {"answer": question.choices[chosen], "expected": question.choices[question.answer]})

    def lowest(self, row: Row, number: int) -> Scores:
        return {"accuracy": 0, "chance": 1 / len(row.questions[number - 1].choices)}


def choice_in(text: str, choices: list[str]) -> int | None:
    """The one choice that a text names: by its words alone, by its letter, or as what it calls the answer."""
    said = final_answer(text)
    for spelling in (said, re.split(r"(?i:answer is|answer:)", said)[-1]):
        if (spelled := [_words(choice) for choice in choices]).count(_words(spelling)) == 1:
            return spelled.index(_words(spelling))
    listed = _LISTED.findall(said) if _LISTED.match(said) else []
    letters = {letter.upper() for letter in _NAMED.findall(said) or _ALONE.findall(said) or listed}
    if len(letters) != 1 or _HEDGE.search(said) or (position := ascii_uppercase.index(letters.pop())) >= len(choices):
        return None
    return position


def _stated(reply: Reply, choices: list[str]) -> int:
    cell = reply.cells["answer"]
    remedy = (
        f"An `answer` is a choice's letter, its words, or its index from 0 to {len(choices) - 1}; "
        "put a model's own words in `text`."
    )
    if (chosen := choice_in(cell, choices)) is not None:
        return chosen
    if not re.fullmatch(r"[\d.,]+", cell) or (index := to_number(cell, reply.place, remedy)) not in range(len(choices)):
        raise BadInput(f"{reply.place}: '{cell[:60]}' is none of the choices. {remedy}")
    return int(index)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
