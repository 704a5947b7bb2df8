"""One run of `evaluate`: validate the inputs, score every item, then summarise."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput, StoppedShort
from tonewright.evaluate import gaps
from tonewright.evaluate.models import EvalModels
from tonewright.evaluate.protocols.base import Protocol
from tonewright.evaluate.protocols.choices import ChoicesProtocol
from tonewright.evaluate.protocols.coherence import CoherenceProtocol
from tonewright.evaluate.protocols.control import ControlProtocol
from tonewright.evaluate.protocols.empathy import EmpathyProtocol
from tonewright.evaluate.protocols.grades import GradesProtocol
from tonewright.evaluate.replies import AllReplies
from tonewright.evaluate.rows import EvalDataset
from tonewright.evaluate.scores import summarise
from tonewright.evaluate.scoring import Scorer
from tonewright.files.atomic import write_atomically
from tonewright.pipeline.planning.cost_limit import check_cost_limit
from tonewright.schemas.base import suggest

PROTOCOLS: dict[str, type[Protocol]] = {
    "grades": GradesProtocol,
    "empathy": EmpathyProtocol,
    "choices": ChoicesProtocol,
    "coherence": CoherenceProtocol,
    "control": ControlProtocol,
}
_FEW_GROUPS = 20


@dataclass(frozen=True)
class Evaluation:
    """The inputs of one `evaluate` command. `run` returns what the command prints."""

    dataset: Path
    replies: Path
    protocol: str
    file: SpecFile
    splits: list[str]
    against: Path | None
    source: tuple[Path, Path] | None  # a resplit's source, and the replies to it
    thresholds: dict[str, float]
    skip_missing: bool
    out: Path | None

    def run(self) -> dict[str, Any]:
        try:
            return self._run()
        except sqlite3.OperationalError as error:
            raise StoppedShort(
                f"Cannot keep the replies and scores on disk: {error}. "
                f"Free some space in {self.dataset} and in the temporary folder, which TMPDIR names."
            ) from error

    def _run(self) -> dict[str, Any]:
        with ExitStack() as resources:
            models = resources.enter_context(closing(EvalModels(self.file.spec, self.dataset)))
            protocol = self._protocol(models)
            main, other, source = self._scorers(protocol, resources)
            scorers = [scorer for scorer in (main, other, source) if scorer]
            # Together, so that one judge and one set of scorable items serve every side of a comparison.
            protocol.prepare(
                AllReplies([scorer.replies for scorer in scorers]),
                set().union(*(scorer.rows.writers(scorer.splits) for scorer in scorers)),
            )
            check_cost_limit(self.file, models.backends if protocol.uses_models else [])
            try:
                with closing(item for scorer in scorers for item in scorer.run()) as items:
                    self._write(items)
            except StoppedShort as error:
                error.summary = models.account()
                raise
            tallies = main.table.tallies()
            warnings = [warning for scorer in scorers for warning in scorer.warnings()]
            if 0 < (groups := main.table.groups()) < _FEW_GROUPS:
                warnings.append(f"Only {groups} groups were scored. Intervals on under {_FEW_GROUPS} are too narrow.")
            from_source = [gaps.gap_from_source(main, source)] if source else []
            return {
                "protocol": self.protocol,
                "splits": main.splits,
                "replies": main.counts(),
                **summarise(tallies, protocol.statistics),
                "gaps": gaps.gaps_between_splits(main, tallies) + from_source,
                "comparison": gaps.compare_systems(main, other) if other else None,
                **({"thresholds": protocol.thresholds} if isinstance(protocol, CoherenceProtocol) else {}),
                **models.account(),
                "warnings": [*warnings, *sorted(protocol.warnings)],
            }

    def _protocol(self, models: EvalModels) -> Protocol:
        if self.protocol not in PROTOCOLS:
            raise BadInput(f"Unknown protocol '{self.protocol}'; {suggest(self.protocol, PROTOCOLS)}")
        if self.thresholds and self.protocol != "coherence":
            raise BadInput("Only the coherence protocol has thresholds.")
        return CoherenceProtocol(models, self.thresholds) if self.thresholds else PROTOCOLS[self.protocol](models)

    def _scorers(self, protocol: Protocol, resources: ExitStack) -> tuple[Scorer, Scorer | None, Scorer | None]:
        rows = resources.enter_context(closing(EvalDataset(self.dataset)))
        for split in self.splits:
            if split not in rows.manifest.held_out:
                raise BadInput(f"{self.dataset} has no split '{split}'; {suggest(split, rows.manifest.held_out)}")
        scorer = partial(Scorer, protocol, skip_missing=self.skip_missing, resources=resources)
        main = scorer(rows, self.replies, self.splits)
        other = scorer(rows, self.against, main.splits) if self.against else None
        if self.source is None:
            return main, other, None
        split, (folder, replies) = gaps.resplit_of(main), self.source
        originals = resources.enter_context(closing(EvalDataset(folder)))
        gaps.check_source(rows, originals, split)
        return main, other, scorer(originals, replies, [split])

    def _write(self, items: Iterator[dict[str, Any]]) -> None:
        """Consume the items, which scores them, and write each to `out` if that is set."""
        if self.out is None:
            for _ in items:
                pass
            return
        inputs = (self.replies, self.against, self.source and self.source[1])
        if self.out.suffix != ".jsonl" or self.out.resolve() in (path.resolve() for path in inputs if path):
            raise BadInput(f"--out must name a .jsonl file that holds no replies, which {self.out} does not.")
        lines = (json.dumps(item, ensure_ascii=False) + "\n" for item in items)
        try:
            write_atomically(self.out, (line.encode(errors="backslashreplace") for line in lines))
        except OSError as error:
            raise BadInput(f"Cannot write {self.out}: {error.strerror}.") from error
