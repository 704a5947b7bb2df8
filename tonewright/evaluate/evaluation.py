"""One run of `evaluate`: everything is vetted, then marked, then summed up."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tonewright.errors import BadInput, StoppedShort
from tonewright.evaluate import gaps
from tonewright.evaluate.models import EvalModels
from tonewright.evaluate.protocols.base import Protocol
from tonewright.evaluate.protocols.choices import Choices
from tonewright.evaluate.protocols.coherence import Coherence
from tonewright.evaluate.protocols.control import Control
from tonewright.evaluate.protocols.empathy import JudgedEmpathy
from tonewright.evaluate.protocols.grades import Grades
from tonewright.evaluate.rows import Rows
from tonewright.evaluate.scores import summarise
from tonewright.evaluate.scoring import Marking
from tonewright.schemas.base import suggest
from tonewright.schemas.spec import Spec

PROTOCOLS: dict[str, type[Protocol]] = {
    "grades": Grades,
    "empathy": JudgedEmpathy,
    "choices": Choices,
    "coherence": Coherence,
    "control": Control,
}
_FEW_GROUPS = 20


@dataclass(frozen=True)
class Evaluation:
    dataset: Path
    replies: Path
    protocol: str
    spec: Spec
    splits: list[str]
    against: Path | None
    source: tuple[Path, Path] | None  # a resplit's source, and the replies to it
    thresholds: dict[str, float]
    skip_missing: bool
    out: Path | None

    def run(self) -> dict[str, Any]:
        with ExitStack() as resources:
            models = resources.enter_context(closing(EvalModels(self.spec, self.dataset)))
            protocol = self._protocol(models)
            main, other, source = self._markings(protocol, resources)
            markings = [marking for marking in (main, other, source) if marking]
            # Together, so that one judge and one set of scorable items serve every side of a comparison.
            protocol.prepare(
                [reply for marking in markings for given in marking.replies.values() for reply in given.values()],
                set().union(*(marking.rows.writers(marking.splits) for marking in markings)),
            )
            try:
                with closing(item for marking in markings for item in marking.run(self.skip_missing)) as items:
                    self._write(items)
            except StoppedShort as error:
                error.summary = models.account()
                raise
            found = summarise(main.sheet.entries, protocol.statistics)
            warnings = [warning for marking in markings for warning in marking.warnings(self.skip_missing)]
            if 0 < (groups := len({entry.group for entry in main.sheet.entries})) < _FEW_GROUPS:
                warnings.append(f"Only {groups} groups were scored. Intervals on under {_FEW_GROUPS} are too narrow.")
            return {
                "protocol": self.protocol,
                "splits": main.splits,
                "replies": main.counts(),
                **found,
                "gaps": gaps.gaps_between_splits(main) + ([gaps.gap_from_source(main, source)] if source else []),
                "comparison": gaps.compare_systems(main, other) if other else None,
                **({"thresholds": protocol.thresholds} if isinstance(protocol, Coherence) else {}),
                **models.account(),
                "warnings": [*warnings, *sorted(protocol.warnings)],
            }

    def _protocol(self, models: EvalModels) -> Protocol:
        if self.protocol not in PROTOCOLS:
            raise BadInput(f"Unknown protocol '{self.protocol}'; {suggest(self.protocol, PROTOCOLS)}")
        if self.thresholds and self.protocol != "coherence":
            raise BadInput("Only the coherence protocol has thresholds.")
        return Coherence(models, self.thresholds) if self.thresholds else PROTOCOLS[self.protocol](models)

    def _markings(self, protocol: Protocol, resources: ExitStack) -> tuple[Marking, Marking | None, Marking | None]:
        rows = resources.enter_context(closing(Rows(self.dataset)))
        for split in self.splits:
            if split not in rows.manifest.held_out:
                raise BadInput(f"{self.dataset} has no split '{split}'; {suggest(split, rows.manifest.held_out)}")
        main = Marking(protocol, rows, self.replies, self.splits)
        other = Marking(protocol, rows, self.against, main.splits) if self.against else None
        if self.source is None:
            return main, other, None
        split, (folder, replies) = gaps.resplit_of(main), self.source
        originals = resources.enter_context(closing(Rows(folder)))
        gaps.check_source(rows, originals, split)
        return main, other, Marking(protocol, originals, replies, [split])

    def _write(self, items: Iterator[dict[str, Any]]) -> None:
        """Draw every item, into `out` if there is one. An earlier file stays until the new one is whole."""
        if self.out is None:
            for _ in items:
                pass
            return
        inputs = (self.replies, self.against, self.source and self.source[1])
        if self.out.suffix != ".jsonl" or self.out.resolve() in (path.resolve() for path in inputs if path):
            raise BadInput(f"--out must name a .jsonl file that holds no replies, which {self.out} does not.")
        partial = self.out.with_name(f".{self.out.name}.partial")
        try:
            self.out.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
            partial.replace(self.out)
        except OSError as error:
            raise BadInput(f"Cannot write {error.filename or self.out}: {error.strerror}.") from error
        finally:
            if partial.exists():
                partial.unlink()
