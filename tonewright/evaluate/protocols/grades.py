"""`grades`: a judge model's grades against the dataset's, as EmoS scores them."""

from typing import Any

from tonewright.backends.families import family_of
from tonewright.errors import BadInput
from tonewright.evaluate.cells import number as to_number
from tonewright.evaluate.protocols.base import ItemResult, Protocol, Scores
from tonewright.evaluate.replies import AllReplies, ModelReply, Unreadable
from tonewright.evaluate.reward import GRADES, grade_in, reward
from tonewright.evaluate.rows import EvalRow
from tonewright.evaluate.statistics import quadratic_kappa


class GradesProtocol(Protocol):
    """Scores a judge model's grades from 1 to 4 against those of the dataset."""

    columns = ("grade", "text")
    needs = "graded responses, which the `graded` recipe makes"
    part = "response"
    uses_models = False
    statistics = {"kappa": quadratic_kappa}

    def prepare(self, replies: AllReplies, writers: set[str]) -> None:
        models = {reply.cells.get("model") for reply in replies}
        for model in filter(None, models):
            if (family := family_of(model) or model) in writers:
                self.warnings.add(
                    f"The judge {model} is of the family that wrote this data ({family}), "
                    "so it may only be recognising its own grades."
                )

    def items(self, row: EvalRow) -> dict[int, dict[str, Any]]:
        facets = {"task": row.task, "variant": row.variant}
        return {number: facets for number, turn in enumerate(row.responses, 1) if turn.grade is not None}

    def score(self, row: EvalRow, number: int, reply: ModelReply) -> ItemResult:
        given, true = _grade(reply), row.responses[number - 1].grade
        assert true is not None
        scores: Scores = {
            "accuracy": given == true,
            "adjacent_accuracy": abs(given - true) <= 1,
            "reward": reward(given, true),
            "kappa": (given, true),
        }
        return ItemResult(scores, {"answer": given, "expected": true})

    def lowest(self, row: EvalRow, number: int) -> Scores:
        return {"accuracy": 0, "adjacent_accuracy": 0, "reward": 0}


def _grade(reply: ModelReply) -> int:
    if "grade" not in reply.cells:
        if (found := grade_in(reply.cells["text"])) is None:
            raise Unreadable("its text gives no one grade from 1 to 4")
        return found
    remedy = "A `grade` is 1, 2, 3 or 4; put a model's own words in `text`."
    if (value := to_number(reply.cells["grade"], reply.place, remedy)) not in GRADES:
        raise BadInput(f"{reply.place}: '{reply.cells['grade']}' is out of range. {remedy}")
    return int(value)
