"""Put one system's replies through a protocol, and account for every item and every reply."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tonewright.errors import BadInput
from tonewright.evaluate.cells import examples
from tonewright.evaluate.protocols.base import Protocol, Result
from tonewright.evaluate.replies import Reply, Unreadable, Unscored, read_replies
from tonewright.evaluate.rows import Row, Rows
from tonewright.evaluate.scores import Sheet

log = logging.getLogger(__name__)
_BATCH, _SECONDS_BETWEEN_NOTES = 1024, 15
_STATES = ("scored", "missing", "unreadable", "unscored")


class Outcome(NamedTuple):
    state: str
    result: Result | None = None
    why: str | None = None


@dataclass(frozen=True)
class _Task:
    row: Row
    number: int
    target: str | None
    facets: dict[str, Any]
    reply: Reply | None


class Marking:
    """Constructing one vets the file. `splits` defaults to those that the replies touch."""

    def __init__(self, protocol: Protocol, rows: Rows, path: Path, splits: list[str]) -> None:
        self.protocol, self.rows, self.path = protocol, rows, path
        self.replies = read_replies(path, protocol.columns, numbered=protocol.part is not None)
        split_of = rows.split_of(self.replies)
        touched = set(split_of.values())
        self.splits = splits or [name for name in rows.manifest.held_out if name in touched]
        if not touched.intersection(self.splits):
            where = f"{' or '.join(splits)} of {rows.folder}" if splits else rows.folder
            raise BadInput(
                f"No id in {path} ({examples(list(self.replies))}) is in {where}. An id changes with its row, "
                "so replies to an earlier build belong with that version, under versions/."
            )
        self.sheet = Sheet()
        self._names: defaultdict[str, list[str]] = defaultdict(list)  # of the items or replies in each state
        self._names["unknown"] = [id for id, given in self.replies.items() if id not in split_of for _ in given]
        self._why: dict[str, str] = {}
        self._counts = dict.fromkeys(_STATES, 0)
        self._answered = 0

    def run(self, skip_missing: bool) -> Iterator[dict[str, Any]]:
        """Fill the sheet, and give each item's details as it is marked."""
        models, tasks, noted = self.protocol.models, self._tasks(), time.monotonic()
        with ThreadPoolExecutor(models.concurrency) as pool:
            each = pool.map if self.protocol.uses_models else map
            try:
                while batch := list(islice(tasks, _BATCH)):
                    for task, outcome in zip(batch, each(self._outcome, batch), strict=True):
                        yield self._record(task, outcome, skip_missing)
                        if time.monotonic() - noted > _SECONDS_BETWEEN_NOTES:
                            noted = time.monotonic()
                            log.info("%s: %d items marked", self.path, sum(self._counts.values()))
            except BaseException as error:
                cause = models.stop(error)
                pool.shutdown(cancel_futures=True)
                raise cause from None
        if not any(self._counts.values()):
            raise BadInput(f"No row in {' or '.join(self.splits)} of {self.rows.folder} has {self.protocol.needs}.")

    def counts(self) -> dict[str, int]:
        """`expected` items are in one of four states. The last two counts are of replies that answer none of them."""
        unknown = len(self._names["unknown"])
        unused = sum(map(len, self.replies.values())) - self._answered - unknown
        return {"expected": sum(self._counts.values()), **self._counts, "unknown": unknown, "unused": unused}

    def warnings(self, skip_missing: bool) -> list[str]:
        floor = "get the lowest mark of each score that has one"
        skipped = "are left out" if skip_missing else f"{floor}, unless you give --skip-missing"
        items = f"of {self.counts()['expected']} items"
        told = {
            "missing": f"{items} have no reply, and {skipped}",
            "unreadable": f"{items} have an unreadable reply, and {floor}",
            "unscored": f"{items} could not be scored, and are left out",
            "unknown": f"replies answer nothing that is in {self.rows.folder}",
        }
        return [
            f"{self.path}: {len(names)} {text} ({examples(names)}){self._why.get(state, '')}."
            for state, text in told.items()
            if (names := self._names[state])
        ]

    def _tasks(self) -> Iterator[_Task]:
        part = self.protocol.part
        for row in self.rows.read(self.splits):
            items, given = self.protocol.items(row), dict(self.replies.get(row.id, {}))
            if items and None in given:
                if len(items) > 1 or len(given) > 1:
                    place = given[None].place
                    raise BadInput(
                        f"{place}: say which {part} of {row.id} this answers, in a `target` column: {part}-1."
                    )
                given = {min(items): given[None]}
            self._names["unknown"] += [f"{row.id}/{part}-{number}" for number in given if items and number not in items]
            for number, facets in items.items():
                self._answered += number in given
                yield _Task(row, number, part and f"{part}-{number}", facets, given.get(number))

    def _outcome(self, task: _Task) -> Outcome:
        try:
            lowest = Result(self.protocol.lowest(task.row, task.number))
            if task.reply is None or not task.reply.cells.keys() & set(self.protocol.columns):
                return Outcome("missing", lowest)
            return Outcome("scored", self.protocol.score(task.row, task.number, task.reply))
        except Unreadable as error:
            return Outcome("unreadable", lowest, str(error))
        except Unscored as error:
            return Outcome("unscored", None, str(error))

    def _record(self, task: _Task, outcome: Outcome, skip_missing: bool) -> dict[str, Any]:
        state, result, why = outcome
        self._counts[state] += 1
        if state != "scored":
            self._names[state].append("/".join(filter(None, (task.row.id, task.target))))
        if why:
            self._why.setdefault(state, f". Of the first: {why}")
        if result is None or (state == "missing" and skip_missing):
            result = Result({})
        elif result.scores:
            self.sheet.add(task.row, task.target, result.scores, task.facets)
        marks = {name: item[0] if isinstance(item, tuple) else item for name, item in result.scores.items()}
        scores = {name: float(mark) for name, mark in marks.items() if name != "kappa"}
        placed = {"replies": str(self.path), "id": task.row.id, "target": task.target}
        return placed | {"state": state, "why": why, "scores": scores, **result.findings}
