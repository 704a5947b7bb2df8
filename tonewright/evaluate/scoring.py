"""Put one system's replies through a protocol, and account for every item and every reply."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput
from tonewright.evaluate.cells import Examples
from tonewright.evaluate.protocols.base import ItemResult, Protocol
from tonewright.evaluate.replies import ModelReply, ReplyFile, Unreadable, Unscored
from tonewright.evaluate.rows import EvalDataset, EvalRow
from tonewright.evaluate.scores import ScoreTable

log = logging.getLogger(__name__)
_BATCH, _SECONDS_BETWEEN_NOTES = 1024, 15
_OTHER_WORDS = 0.3  # an error rate well past a recogniser's own on clear speech
_STATES = ("scored", "missing", "unreadable", "unscored")


@dataclass(frozen=True)
class _Task:
    row: EvalRow
    number: int
    target: str | None
    facets: dict[str, Any]
    reply: ModelReply | None


class Scorer:
    """Scores one system's file of replies under one protocol.

    The file is validated on construction, and `splits` defaults to those that its ids belong to. `resources`
    closes its temporary databases.
    """

    def __init__(
        self,
        protocol: Protocol,
        rows: EvalDataset,
        path: Path,
        splits: list[str],
        skip_missing: bool,
        resources: ExitStack,
    ) -> None:
        self.protocol, self.rows, self.path, self._skip_missing = protocol, rows, path, skip_missing
        self.replies = resources.enter_context(closing(ReplyFile(path, protocol.columns, protocol.part is not None)))
        touched = self.replies.match(rows.ids_and_splits())
        self.splits = splits or [name for name in rows.manifest.held_out if name in touched]
        if not touched.intersection(self.splits):
            where = f"{' or '.join(splits)} of {rows.folder}" if splits else rows.folder
            raise BadInput(
                f"No id in {path} ({Examples().add(self.replies.ids())}) is in {where}. An id changes with its "
                "row, so replies to an earlier build belong with that version, under versions/."
            )
        self.table = resources.enter_context(closing(ScoreTable()))
        self._names: defaultdict[str, Examples] = defaultdict(Examples)  # of the items or replies in each state
        self._names["unknown"].add(self.replies.unmatched())
        self._why: dict[str, str] = {}
        self._counts = dict.fromkeys(_STATES, 0)
        self._answered = 0

    def run(self) -> Iterator[dict[str, Any]]:
        """Fill the score table, and yield each item's details as it is scored."""
        models, tasks, noted = self.protocol.models, self._tasks(), time.monotonic()
        with ThreadPoolExecutor(models.concurrency) as pool:
            each = pool.map if self.protocol.uses_models else map
            try:
                while batch := list(islice(tasks, _BATCH)):
                    for task, result in zip(batch, each(self._score, batch), strict=True):
                        yield self._record(task, result)
                        if time.monotonic() - noted > _SECONDS_BETWEEN_NOTES:
                            noted = time.monotonic()
                            log.info("%s: %d items scored", self.path, sum(self._counts.values()))
            except BaseException as error:
                cause = models.stop(error)
                pool.shutdown(cancel_futures=True)
                raise cause from None
        if not any(self._counts.values()):
            raise BadInput(f"No row in {' or '.join(self.splits)} of {self.rows.folder} has {self.protocol.needs}.")

    def counts(self) -> dict[str, int]:
        """Count the expected items by state, and the replies that answer none of them (`unknown` and `unused`)."""
        unknown = self._names["unknown"].count
        unused = len(self.replies) - self._answered - unknown
        return {"expected": sum(self._counts.values()), **self._counts, "unknown": unknown, "unused": unused}

    def warnings(self) -> list[str]:
        floor = "get the lowest value of each score that has one"
        skipped = "are left out" if self._skip_missing else f"{floor}, unless you give --skip-missing"
        items = f"of {self.counts()['expected']} items"
        told = {
            "missing": f"{items} have no reply, and {skipped}",
            "unreadable": f"{items} have an unreadable reply, and {floor}",
            "unscored": f"{items} could not be scored, and are left out",
            "unknown": f"replies answer nothing that is in {self.rows.folder}",
        }
        return [
            f"{self.path}: {names.count} {text} ({names}){self._why.get(state, '')}."
            for state, text in told.items()
            if (names := self._names[state]).count
        ]

    def _tasks(self) -> Iterator[_Task]:
        part = self.protocol.part
        for row in self.rows.read(self.splits):
            items, given = self.protocol.items(row), self.replies.to(row.id)
            if items and None in given:
                if len(items) > 1 or len(given) > 1:
                    place = given[None].place
                    raise BadInput(
                        f"{place}: say which {part} of {row.id} this answers, in a `target` column: {part}-1."
                    )
                given = {min(items): given[None]}
            self._names["unknown"].add(f"{row.id}/{part}-{n}" for n in given if items and n not in items)
            for number, facets in items.items():
                self._answered += number in given
                yield _Task(row, number, part and f"{part}-{number}", facets, given.get(number))

    def _score(self, task: _Task) -> ItemResult:
        try:
            lowest = self.protocol.lowest(task.row, task.number)
            if task.reply is None or not task.reply.cells.keys() & set(self.protocol.columns):
                return ItemResult({} if self._skip_missing else lowest, state="missing")
            if "audio" in self.protocol.columns and {"text", "audio"} <= task.reply.cells.keys():
                return self._score_with_speech(task, task.reply)
            return self.protocol.score(task.row, task.number, task.reply)
        except Unreadable as error:
            return ItemResult(lowest, state="unreadable", why=str(error))
        except Unscored as error:
            return ItemResult({}, state="unscored", why=str(error))

    def _score_with_speech(self, task: _Task, reply: ModelReply) -> ItemResult:
        """Add the error rate of the speech against the text. Where they differ, what a listener would hear counts."""
        heard, rate = self.protocol.models.speech_errors(reply, task.row.language)
        if rate > _OTHER_WORDS:
            reply = replace(reply, cells=reply.cells | {"text": heard})
            self.protocol.warnings.add(
                f"Some replies' speech does not say their `text` (an `error_rate` over {_OTHER_WORDS}), so the words "
                "that were heard count in its place. --out shows which."
            )
        result = self.protocol.score(task.row, task.number, reply)
        findings = result.findings | {"transcript": heard}
        return replace(result, scores=result.scores | {"error_rate": rate}, findings=findings)

    def _record(self, task: _Task, result: ItemResult) -> dict[str, Any]:
        state, why = result.state, result.why
        self._counts[state] += 1
        if state != "scored":
            self._names[state].add(["/".join(filter(None, (task.row.id, task.target)))])
        if why:
            self._why.setdefault(state, f". Of the first: {why}")
        if result.scores:
            self.table.add(task.row, task.target, result.scores, task.facets)
        values = {name: item[0] if isinstance(item, tuple) else item for name, item in result.scores.items()}
        scores = {name: float(value) for name, value in values.items() if name != "kappa"}
        placed = {"replies": str(self.path), "id": task.row.id, "target": task.target}
        return placed | {"state": state, "why": why, "scores": scores, **result.findings}
