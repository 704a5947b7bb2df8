"""Which rows of a source are still to be imported. A row is known by its content, and not by its place in the file."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count
from pathlib import Path

from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.planning.split import SplitPlan
from tonewright.pipeline.reuse.open_slots import OpenSlots
from tonewright.pipeline.reuse.spec_match import Match, match_with_spec
from tonewright.pipeline.stages.draft import Draft
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Dialogue, Reject, Script
from tonewright.schemas.manifest import Manifest
from tonewright.schemas.slot import Draw, Slot
from tonewright.schemas.step_params import ImportParams
from tonewright.store.shards import is_intact, read_rows


class SourceIndex:
    """Finds the row of a source that a published row was made from. Each row of the source is given out once."""

    def __init__(self, split: SplitPlan, dataset: Path, manifest: Manifest | None) -> None:
        self._split, self._dataset, self._manifest = split, dataset, manifest
        self._by_slot: dict[int, int | None] = {}
        self.found: set[int] = set()  # positions in the source

    def slot_of(self, row: Dialogue) -> Slot | None:
        """The row's slot, which keeps the number that it was published under."""
        if row.slot not in self._by_slot:
            contents, with_labels = _keys_of(row)
            # A corpus may repeat a sentence with other labels. If no row has these, they were edited.
            position = self._take(with_labels, lambda _: True)
            if position is None:
                position = self._take(contents, lambda at: self.keys[at][1] not in self._published)
            self._by_slot[row.slot] = position
        position = self._by_slot[row.slot]
        return None if position is None else self._split.imported_slot(row.slot, position)

    @cached_property
    def _published(self) -> set[str]:
        shards = [shard for shard in self._manifest.files if shard.split == self._split.name] if self._manifest else []
        intact = (shard for shard in shards if is_intact(self._dataset, shard))
        return {_keys_of(row)[1] for shard in intact for row in read_rows(self._dataset, shard)}

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        """For each row of the source, a hash of its words and audio, and one of its labels too."""
        contents = [digest(row.contents()) for row in self._split.source_rows]
        return [
            (one, digest(one, _labels(row.script))) for one, row in zip(contents, self._split.source_rows, strict=True)
        ]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, keys in reversed(list(enumerate(self.keys))):
            for key in keys:
                positions[key].append(position)
        return dict(positions)

    def _take(self, key: str, is_free: Callable[[int], bool]) -> int | None:
        positions = self._positions.get(key, [])
        while positions:
            if (position := positions.pop()) not in self.found and is_free(position):
                self.found.add(position)
                return position
        return None


class ImportedSlots(OpenSlots):
    """Opens a slot for each row of the source that is not published yet, and tries its rejected rows again."""

    def __init__(self, version: NextVersion, split: SplitPlan, is_remade: bool) -> None:
        super().__init__(version, split, is_remade)
        self._source = SourceIndex(split, version.folder, version.current)
        self._retried: dict[int, int] = {}  # slot -> position in the source
        self._open: dict[int, int] = {}  # likewise
        self._reserved: set[int] = set()  # the slots of rejects that stay without a row

    def slot_of(self, rows: list[Dialogue]) -> Slot | None:
        slot = self._source.slot_of(rows[0])
        return slot and self.split.sampler.with_cast(slot, Draw.of_rows(rows))

    def remake(self, draft: Draft) -> None:
        super().remake(draft)
        self._retried[draft.slot.index] = draft.slot.position

    def label_of(self, row: Dialogue) -> str:
        return row.query.emotion or row.query.semantic_emotion or "unlabelled"

    def keeps_reject(self, reject: Reject) -> bool:
        if reject.slot in self.taken or reject.slot in self._reserved:
            return not self.is_remade or reject.is_dropped or self._matches(reject)
        slot = self._source.slot_of(reject)
        if reject.is_dropped or (slot is None and not self.is_remade):
            self._retried.pop(reject.slot, None)
            self._reserved.add(reject.slot)
            return True
        if slot:
            self._retried[reject.slot] = slot.position
        return False

    def _matches(self, reject: Reject) -> bool:
        slot = self._source.slot_of(reject)
        return slot is not None and match_with_spec([reject], slot, self.version.plan) is Match.WHOLE

    def _new_drafts(self) -> Iterator[Draft]:
        for index, position in self._open.items():
            yield self.remade(index) or Draft(self.split.imported_slot(index, position))

    def choose(self) -> None:
        split, journal, chosen = self.split, self.version.context.journal, dict(self._retried)
        used = self.taken | self._reserved | chosen.keys()
        new = [position for position in range(len(split.source_rows)) if position not in self._source.found]
        if split.settings.size:
            new = new[: max(0, split.settings.size - len(self.taken) - len(chosen))]
        # A slot's number seeds its calls, so a row keeps the number that it had in a run that published nothing.
        repeats: defaultdict[str, Iterator[int]] = defaultdict(count)
        contents = {position: self._source.keys[position][1] for position in new}
        keys = {position: digest("slot", split.name, one, next(repeats[one])) for position, one in contents.items()}
        earlier = {position: note["index"] for position in new if (note := journal.get(keys[position]))}
        above = count(max([len(split.source_rows) - 1, *used, *earlier.values()]) + 1)
        for position in sorted(new, key=lambda position: position not in earlier):
            index = earlier.get(position, position)
            used.add(index := next(above) if index in used else index)
            chosen[index] = position
            if earlier.get(position) != index:
                journal.put("source", keys[position], {"index": index}, durable=False)
        self.version.history.add(split.name, dict.fromkeys(chosen, False))
        self.version.stats.sizes[split.name] = len(self.taken) + len(chosen)
        self._open = dict(sorted(chosen.items()))


def _keys_of(row: Dialogue) -> tuple[str, str]:
    """A published row's entry in `SourceIndex.keys`."""
    steps = {step.target: step.read(ImportParams) for step in row.provenance if step.stage == "import"}
    contents = digest({target: params.source_sha256 or params.text for target, params in steps.items()})
    return contents, digest(contents, _labels(row))


def _labels(script: Script) -> list[str | None]:
    query = script.query
    return [query.emotion or query.semantic_emotion, query.event, query.rate, query.volume, query.scene]
