"""`choices`: multiple-choice accuracy, by EchoMind's levels and attributes."""

import re
from string import ascii_uppercase
from typing import Any

from tonewright.errors import BadInput
from tonewright.evaluate.cells import number as to_number
from tonewright.evaluate.protocols.answers import final_answer
from tonewright.evaluate.protocols.base import ItemResult, Protocol, Scores
from tonewright.evaluate.replies import ModelReply, Unreadable
from tonewright.evaluate.rows import EvalRow

_ALONE = re.compile(r"\A\W*([A-Za-z])\W*\Z")
_LISTED = re.compile(r"(?<!\S)\(?([A-Z](?=[.):：、]| +[-–—] | *\n)|[a-z](?=\)|\. ))")
_DECLARED = re.compile(r"(?i:answer is|answer:)")
_NAMED = re.compile(
    r"(?i:answer|option|choice|答案|选项?)(?i:\s+is|是|为)?[\s\"':：(]*"
    r"(?![AI]['’]|[AI] (?!is |or |because )[a-z])([A-Z])(?![A-Za-z])"  # A and I are also words
)
_HEDGE = re.compile(r"\b[A-Z]\)?\s*(?:or|and|[,/或])\s*\(?[A-Z]\b(?!['’]| [a-z])")


class ChoicesProtocol(Protocol):
    """Scores answers to a row's multiple-choice questions."""

    columns = ("answer", "text")
    needs = "questions, which the `contrast` recipe makes"
    part = "question"
    uses_models = False

    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        return {
            number: {"level": question.level, "attribute": question.attribute, "variant": row.variant}
            for number, question in enumerate(row.questions, 1)
        }

    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult:
        question = row.questions[number - 1]
        stated = "answer" in reply.cells
        chosen = _stated(reply, question.choices) if stated else choice_in(reply.cells["text"], question.choices)
        if chosen is None:
            raise Unreadable("its text names no one choice")
        scores = self.lowest(row, number) | {"accuracy": chosen == question.answer}
        return ItemResult(scores, {"answer": question.choices[chosen], "expected": question.choices[question.answer]})

    def lowest(self, row: EvalRow, number: int) -> Scores:
        return {"accuracy": 0, "chance": 1 / len(row.questions[number - 1].choices)}


def choice_in(text: str, choices: list[str]) -> int | None:
    """Return the index of the one choice that a text names, by its words or its letter."""
    said = final_answer(text)
    declared, spelled = _DECLARED.split(said)[-1], [_words(choice) for choice in choices]
    for spelling in (said, declared):
        if spelled.count(_words(spelling)) == 1:
            return spelled.index(_words(spelling))
        for position, words in enumerate(spelled[: len(ascii_uppercase)]):
            if _words(spelling) == [ascii_uppercase[position].lower(), *words]:
                return position
    listed = _LISTED.findall(said) if _LISTED.match(said) else []
    # What is called the answer outranks the options that are only discussed.
    named = [letter for found in _DECLARED.finditer(said) if (letter := _letter_at(said, found.start()))]
    letters = {letter.upper() for letter in named or _NAMED.findall(said) or _ALONE.findall(declared) or listed}
    if len(letters) != 1 or _HEDGE.search(said) or (position := ascii_uppercase.index(letters.pop())) >= len(choices):
        return None
    return position


def _letter_at(text: str, start: int) -> str | None:
    found = _NAMED.match(text, start)
    return found[1] if found else None


def _stated(reply: ModelReply, choices: list[str]) -> int:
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
