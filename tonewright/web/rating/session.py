"""One rater's progress through a sample: what they have answered, and so what they may be shown."""

from typing import Any

from tonewright.errors import BadInput
from tonewright.schemas.base import digest
from tonewright.store.ratings import is_marked_bad
from tonewright.web.rating.items import BlindSample
from tonewright.web.rating.ratings import RatingStore, inert, safe_name


class OutOfDate(BadInput):
    """The rater's file has answers that the page does not know of, from another tab or another person."""


class RaterSession:
    """A rater's file as it is now, by the keys that the browser knows. Each request makes its own."""

    def __init__(self, sample: BlindSample, store: RatingStore, rater: str) -> None:
        self._sample, self._store, self.rater = sample, store, safe_name(rater)
        self._rows = store.rows(rater)

    def answers(self) -> dict[str, str]:
        given = {key: cells.get("answer", "").lower().removesuffix(".0") for key, cells in self._cells().items()}
        return {key: answer for key, answer in given.items() if answer in self._sample.items[key].choices}

    def marks(self) -> dict[str, str]:
        """The note of each item at which the rater marked its row as bad."""
        return {key: row.get("note", "") for key, row in self._cells().items() if is_marked_bad(row.get("bad", ""))}

    def for_browser(self) -> dict[str, Any]:
        answers = self.answers()
        items = [self._sample.for_browser(key, answers) for key in self._sample.items]
        return self._progress() | {"rater": self.rater, "items": items}

    def save(self, key: str, cells: dict[str, str], revision: str | None) -> dict[str, Any]:
        """Save an answer or a mark. Return the rater's progress, with the items that the answer releases."""
        if (item := self._sample.items.get(key)) is None:
            raise OutOfDate("That item is not in this study. Reload the page.")
        if revision not in (None, self._progress()["revision"]):
            raise OutOfDate(f"Someone has answered as {self.rater} in another tab or window.")
        if "answer" in cells and cells["answer"] not in item.choices:
            raise BadInput(f"Answer one of: {', '.join(item.choices)}.")
        if self._sample.is_held(key, self.answers()):
            raise BadInput("This item waits for an emotion question that was skipped. Answer that first.")
        self._store.save(self.rater, self._rows, item, cells)
        answers = self.answers()
        waiting = [other for other, needed in self._sample.waits_for.items() if key in needed]
        return self._progress() | {"released": [self._sample.for_browser(other, answers) for other in waiting]}

    def _progress(self) -> dict[str, Any]:
        answers, marks = self.answers(), self.marks()
        return {"answers": answers, "marks": marks, "revision": digest([answers, sorted(marks)])[:20]}

    def _cells(self) -> dict[str, dict[str, str]]:
        names = {key: inert(item.name) for key, item in self._sample.items.items()}
        return {key: self._rows[name] for key, name in names.items() if name in self._rows}
