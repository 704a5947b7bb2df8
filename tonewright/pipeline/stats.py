"""Running counts of a build: what was accepted and rejected, by split, label and reason."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tonewright.qc.emotion.confusion import EmotionConfusion
from tonewright.schemas.dialogue import Dialogue, Reject, Step
from tonewright.schemas.manifest import Counts, Credit
from tonewright.schemas.slot import Slot

# With this many rejects and not one success, going on would only burn the budget.
_HOPELESS_AFTER = 50


@dataclass
class Outcomes:
    accepted: int = 0
    unfilled: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def why(self) -> str:
        reasons = self.rejected.most_common()
        counts = ", ".join(f"{reason} {count}" for reason, count in reasons)
        return f"Rejected: {counts}. For example, {self.examples[reasons[0][0]]}"


class BuildStats:
    def __init__(self, sizes: dict[str, int]) -> None:
        self.sizes = sizes
        self.kept = 0
        self._by_label: defaultdict[tuple[str, str], Outcomes] = defaultdict(Outcomes)
        self._this_run: defaultdict[str, Outcomes] = defaultdict(Outcomes)
        self._reject_ids: set[str] = set()
        self._credits: set[Credit] = set()
        self._seconds = 0.0
        self._hearings = EmotionConfusion()
        self._imported: set[str] = set()

    def is_new(self, row: Dialogue) -> bool:
        return row.id not in self._reject_ids

    def count(self, row: Dialogue, slot: Slot, kept: bool = False) -> None:
        groups = [self._by_label[slot.split, slot.label_text]]
        if slot.given:  # every run meets a source's rejects again, so its kept rows must count too
            groups += [self._this_run[f"the source of {slot.split}"]]
        elif not kept:
            names = (f"the label '{slot.label_text}'", f"the LLM '{slot.llm}'", f"the TTS '{slot.tts}'")
            groups += [self._this_run[name] for name in names]
        if isinstance(row, Reject):
            self._reject_ids.add(row.id)
            for group in groups:
                group.rejected[row.reason] += 1
                group.examples.setdefault(row.reason, row.detail)
            return
        for group in groups:
            group.accepted += 1
        self.kept += kept
        self._hearings.count(row)
        self._seconds += sum(turn.duration or 0 for _, turn in row.turns())
        self._credits.update(credit for step in row.provenance for credit in _credits(step))

    def give_up(self, slot: Slot, rows: int) -> None:
        self._by_label[slot.split, slot.label_text].unfilled += rows
        if slot.given:
            self._imported.add(slot.split)

    def hopeless(self) -> str | None:
        for name, group in self._this_run.items():
            if group.accepted == 0 and group.rejected.total() >= _HOPELESS_AFTER:
                return f"Stopped early: nothing with {name} passes. {group.why()}"
        return None

    def shortfall(self) -> str | None:
        lines = [
            f"{split} is {group.unfilled} short of '{label}'. {group.why()}"
            for (split, label), group in sorted(self._by_label.items())
            # A source gives what it has, which need only be something.
            if group.unfilled and not (split in self._imported and self.accepted(split))
        ]
        return "\n".join([*lines, "Mend the cause, raise `qc.attempts`, or remove the label."]) if lines else None

    def accepted(self, split: str | None = None) -> int:
        return sum(group.accepted for (name, _), group in self._by_label.items() if split in (None, name))

    def rejected(self) -> Counter[str]:
        return sum((group.rejected for group in self._by_label.values()), Counter())

    def counts(self) -> Counts:
        splits = {split: self.accepted(split) for split in self.sizes}
        return Counts(
            splits=splits,
            rejected=dict(sorted(self.rejected().items())),
            hours=round(self._seconds / 3600, 5),
            heard=self._hearings.by_emotion(),
        )

    def credits(self) -> list[Credit]:
        return sorted(self._credits, key=str)

    def by_label(self) -> list[dict[str, Any]]:
        ordered = sorted(self._by_label.items(), key=lambda item: (list(self.sizes).index(item[0][0]), item[0][1]))
        return [
            {"split": split, "label": label, "accepted": group.accepted, "rejected": dict(group.rejected.most_common())}
            for (split, label), group in ordered
        ]


def _credits(step: Step) -> Iterator[Credit]:
    if step.stage == "import":
        yield Credit(stage="import", model=step.generator, revision=None, licence=step.licence)
    elif step.stage == "mix" and step.source:
        yield Credit(stage="sounds", model=step.source.split("/")[0], revision=None, licence=step.licence)
    else:
        yield Credit(stage=step.stage, model=step.model, revision=step.revision, licence=step.licence)
    if step.stage == "tts" and (step.source or '"voice_licence"' in step.params):
        licence = json.loads(step.params).get("voice_licence")
        yield Credit(stage="voices", model=step.generator, revision=None, licence=licence)
