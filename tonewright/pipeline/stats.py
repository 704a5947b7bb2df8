"""Running counts of a build: what was accepted and rejected, by split, label and reason."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tonewright.backends.families import WRONG_MODEL, ModelUse
from tonewright.qc.emotion.confusion import EmotionConfusion
from tonewright.schemas.dialogue import Dialogue, Record, Reject, Step
from tonewright.schemas.manifest import Counts, Credit
from tonewright.schemas.slot import Slot
from tonewright.schemas.step_params import SpeechParams

# With this many rejects and not one success, going on would only burn the budget.
_HOPELESS_AFTER = 50
_ROWS_FOR_AN_EXTRA_ROUND = 10  # enough for a build of any size to finish where half of all scripts pass


@dataclass
class Outcomes:
    """What became of the drafts of one label or generator."""

    accepted: int = 0
    unfilled: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def why(self) -> str:
        reasons = self.rejected.most_common()
        counts = ", ".join(f"{reason} {count}" for reason, count in reasons)
        return f"Rejected: {counts}. For example, {self.examples[reasons[0][0]]}"


class Totals(Record):
    """The counts of some published rows, in a form that can be stored and added to a build's."""

    by_label: list[tuple[str, str, Outcomes]]
    reject_ids: set[str]
    kept: int
    reused: dict[str, int]
    prompts: dict[str, str]
    credits: list[Credit]
    microseconds: int
    known_emotions: list[tuple[tuple[str, str], set[str]]]
    heard: list[tuple[tuple[str, str, str | None, str | None], int]]


class BuildStats:
    """Counts a version's rows for the summary and the manifest, and tells when a build should stop."""

    def __init__(self, sizes: dict[str, int]) -> None:
        self.sizes = sizes
        self.kept = 0
        self.prompts: dict[str, str] = {}  # the hash of each prompt that a row was written with
        self._by_label: defaultdict[tuple[str, str], Outcomes] = defaultdict(Outcomes)
        self._this_run: defaultdict[str, Outcomes] = defaultdict(Outcomes)
        self._extra_rounds: Counter[str] = Counter()  # by label
        self._reject_ids: set[str] = set()
        self._credits: set[Credit] = set()
        self._microseconds = 0  # whole, so that the order of adding makes no difference
        self._confusion = EmotionConfusion()
        self.may_shrink: set[str] = set()  # splits whose words are fixed, and which so give what they have
        self.reused: Counter[str] = Counter()  # the calls behind the kept rows, by stage

    def is_new(self, row: Dialogue) -> bool:
        return row.id not in self._reject_ids

    def count(self, row: Dialogue, slot: Slot) -> None:
        """Count a row or reject that this run made."""
        if slot.given:
            names = [] if _is_only_skipped(row) else [f"the source of {slot.split}"]
        elif slot.split in self.may_shrink:
            names = [f"the scripts of {slot.split}"]
        else:
            names = [_label_name(slot), f"the LLM '{slot.llm}'", f"the TTS '{slot.tts}'"]
        self._add(row, [self._by_label[slot.split, slot.label_text], *(self._this_run[name] for name in names)])
        self.describe(row)

    def count_kept(self, rows: list[Dialogue], label: str | None = None, reuses_calls: bool = True) -> None:
        """Count a published group, or one reject. `describe` each row too, once it is in its final form."""
        first = rows[0]
        groups = [self._by_label[first.split, label or first.query.emotion or "unlabelled"]]
        if first.is_imported and not isinstance(first, Reject):  # every run meets a source's rejects again
            groups += [self._this_run[f"the source of {first.split}"]]
        for row in rows:
            self._add(row, groups)
        if not isinstance(first, Reject):
            self.kept += len(rows)
            steps = [step for row in rows for step in row.provenance if reuses_calls]
            self.reused["llm"] += len({step.params for step in steps if step.stage == "llm"})  # a group shares them
            self.reused.update(step.stage for step in steps if step.stage not in ("llm", "import", "edit"))

    def describe(self, *rows: Dialogue) -> None:
        """Take in what the manifest says of these rows: their prompts, hours, models and emotions."""
        for row in rows:
            self.prompts |= {s.prompt: s.prompt_sha256 for s in row.provenance if s.prompt and s.prompt_sha256}
            if not isinstance(row, Reject):
                self._confusion.count(row)
                self._microseconds += sum(round((turn.duration or 0) * 1e6) for _, turn in row.turns())
                self._credits.update(credit for step in row.provenance for credit in _credits(step))

    def totals(self) -> Totals:
        return Totals(
            by_label=[(split, label, group) for (split, label), group in self._by_label.items()],
            reject_ids=self._reject_ids,
            kept=self.kept,
            reused=self.reused,
            prompts=self.prompts,
            credits=self.credits(),
            microseconds=self._microseconds,
            known_emotions=list(self._confusion.known.items()),
            heard=list(self._confusion.clips.items()),
        )

    def add(self, totals: Totals) -> None:
        """Do what `count_kept` and `describe` would for the rows behind these totals, none of which is imported."""
        for split, label, theirs in totals.by_label:
            ours = self._by_label[split, label]
            ours.accepted += theirs.accepted
            ours.rejected.update(theirs.rejected)
            ours.examples = theirs.examples | ours.examples
        self._reject_ids |= totals.reject_ids
        self.kept += totals.kept
        self.reused.update(totals.reused)
        self.prompts |= totals.prompts
        self._credits.update(totals.credits)
        self._microseconds += totals.microseconds
        for listener, labels in totals.known_emotions:
            self._confusion.known[listener] = self._confusion.known[listener] or labels
        self._confusion.clips.update(dict(totals.heard))

    def _add(self, row: Dialogue, groups: list[Outcomes]) -> None:
        for group in groups:
            if isinstance(row, Reject):
                self._reject_ids.add(row.id)
                group.rejected[row.reason] += 1
                group.examples.setdefault(row.reason, row.detail)
            else:
                group.accepted += 1

    def grant_extra_round(self, slot: Slot) -> bool:
        """Whether a slot that has used up its attempts gets as many again, since its label passes in other slots."""
        name = _label_name(slot)
        is_granted = self._extra_rounds[name] < self._this_run[name].accepted // _ROWS_FOR_AN_EXTRA_ROUND
        self._extra_rounds[name] += is_granted
        return is_granted

    def mark_unfilled(self, slot: Slot, rows: int) -> None:
        self._by_label[slot.split, slot.label_text].unfilled += rows
        if slot.given:
            self.may_shrink.add(slot.split)

    def should_abort(self) -> str | None:
        for name, group in self._this_run.items():
            if group.accepted == 0 and group.rejected.total() >= _HOPELESS_AFTER:
                return f"Stopped early: nothing with {name} passes. {group.why()}"
        return None

    def shortfall(self) -> str | None:
        lines = [
            f"{split} is {group.unfilled} short of '{label}'. {group.why()}"
            for (split, label), group in sorted(self._by_label.items())
            if group.unfilled and not (split in self.may_shrink and self.accepted(split))
        ]
        return (
            "\n".join([*lines, "Run it again for new attempts, mend the cause, or remove the label."])
            if lines
            else None
        )

    def accepted(self, split: str | None = None) -> int:
        return sum(group.accepted for (name, _), group in self._by_label.items() if split in (None, name))

    def rejected(self) -> Counter[str]:
        return sum((group.rejected for group in self._by_label.values()), Counter())

    def counts(self) -> Counts:
        splits = {split: self.accepted(split) for split in self.sizes}
        return Counts(
            splits=splits,
            rejected=dict(sorted(self.rejected().items())),
            hours=round(self._microseconds / 3600e6, 5),
            heard=self._confusion.by_emotion(),
        )

    def credits(self) -> list[Credit]:
        return sorted(self._credits, key=str)

    def table(self) -> list[dict[str, Any]]:
        return [row | {"rejected": str(row["rejected"] or "")} for row in self.by_label()]

    def by_label(self) -> list[dict[str, Any]]:
        ordered = sorted(self._by_label.items(), key=lambda item: (list(self.sizes).index(item[0][0]), item[0][1]))
        return [
            {"split": split, "label": label, "accepted": group.accepted, "rejected": dict(group.rejected.most_common())}
            for (split, label), group in ordered
        ]


def _label_name(slot: Slot) -> str:
    return f"the label '{slot.label_text}'"


def _is_only_skipped(row: Dialogue) -> bool:
    """Whether an imported row is a duplicate, or failed before any call. Neither says that later rows will fail."""
    is_free = all(step.stage == "import" for step in row.provenance)
    return isinstance(row, Reject) and (is_free or row.reason in ("duplicate", "near_duplicate"))


def _credits(step: Step) -> Iterator[Credit]:
    if step.outcome == WRONG_MODEL or step.stage == "edit":
        return
    if step.stage == "import":
        yield Credit(stage="import", model=step.generator, revision=None, licence=step.licence)
    elif step.stage == "mix" and step.source:
        yield Credit(stage="sounds", model=step.source.split("/")[0], revision=None, licence=step.licence)
    elif step.stage in ("llm", "judge", "tts") and (use := ModelUse.of(step)).was_substituted:
        is_related = use.served_families({}) <= use.asked_families()
        yield Credit(
            stage=step.stage, model=step.served_model, revision=None, licence=step.licence if is_related else None
        )
    else:
        yield Credit(stage=step.stage, model=step.model, revision=step.revision, licence=step.licence)
    if step.stage == "tts" and ((licence := step.read(SpeechParams).voice_licence) or step.source):
        yield Credit(stage="voices", model=step.generator, revision=None, licence=licence)
