"""How often the gate's listener and the witness heard each label. The card, the audit and the report all ask here."""

from collections import Counter, defaultdict

from tonewright.qc.base import EmotionPrediction
from tonewright.schemas.dialogue import Dialogue
from tonewright.schemas.manifest import LabelRecall

STAGES = ("emotion", "witness")


class EmotionConfusion:
    """A listener is scored only on the labels that it knows, and in the splits that it heard: a resplit may add one."""

    def __init__(self) -> None:
        self.known: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by stage and split
        # By split, label, and what each stage heard. None is an abstention or a failure.
        self.clips = Counter[tuple[str, str, str | None, str | None]]()

    def count(self, row: Dialogue) -> None:
        for step in row.provenance:
            if step.stage in STAGES and not (known := self.known[step.stage, row.split]):
                known.update(step.read(EmotionPrediction).scores if step.outcome != "check_error" else ())
        for _, turn in row.turns():
            if turn.emotion and turn.sha256:
                self.clips[row.split, turn.emotion, turn.heard_emotion, turn.witness_emotion] += 1

    def confusion(self, stage: str) -> Counter[tuple[str, str | None]]:
        """Clips by their label and what this stage heard."""
        cells = Counter[tuple[str, str | None]]()
        for (split, label, *heard), clips in self.clips.items():
            if self.known[stage, split]:
                cells[label, heard[STAGES.index(stage)]] += clips
        return cells

    def by_emotion(self, only_split: str | None = None) -> dict[str, LabelRecall]:
        """Without the labels that no listener is scored on."""
        labels = sorted({label for split, label, *_ in self.clips if only_split in (None, split)})
        found = {label: self._hearing(label, only_split) for label in labels}
        return {label: one for label, one in found.items() if (one.gate, one.witness) != (None, None)}

    def _hearing(self, label: str, only_split: str | None) -> LabelRecall:
        cells = [
            (split, heard, clips)
            for (split, asked, *heard), clips in self.clips.items()
            if asked == label and only_split in (None, split)
        ]
        gate, witness = (
            sum(clips for _, heard, clips in cells if heard[at] == label)
            if all(label in self.known[stage, split] for split, _, _ in cells)
            else None
            for at, stage in enumerate(STAGES)
        )
        return LabelRecall(clips=sum(clips for _, _, clips in cells), gate=gate, witness=witness)
