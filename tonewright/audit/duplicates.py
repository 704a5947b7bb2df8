"""Find the user turns and recordings that rows repeat, between splits and within one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import combinations, permutations, product
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from tonewright.audit.database import Database, Files
from tonewright.qc.recordings import Recording, RecordingIndex, fingerprint_shards
from tonewright.qc.text.turn_index import TurnIndex, UserText, to_compare
from tonewright.qc.vectors import VectorCache
from tonewright.schemas.manifest import Manifest
from tonewright.schemas.spec import MAX_SIMILARITY

_SHOWN = 20
_WHAT = {"text": "user turns with the same wording or meaning", "audio": "recordings with the same sound"}
_REMEDY = "Remove one side's rows with `tonewright drop DATASET --ids FILE --reason TEXT`; `--json` lists the `pairs`."

# A row counts for the split that it names, and for the split whose file it lies in, as a loader would see it.
_ROWS = """
SELECT id, "group", language, history, query, list_contains([s.stage FOR s IN provenance], 'import') AS imported,
    [s.target FOR s IN provenance IF s.stage = 'tts'] AS synthetic,
    unnest(list_distinct([split, nullif(regexp_extract(shard, '^([a-z0-9_]+)-', 1), '')])) AS split FROM dialogues
"""
_TEXTS = f"""
SELECT split, text, language, is_only_turn, bool_and(imported) AS imported, bool_or(imported) AS any_imported,
    list(id ORDER BY id) AS ids, list("group" ORDER BY id) AS groups
FROM (SELECT split, id, "group", language, imported, len([t FOR t IN history IF t.role = 'user']) = 0 AS is_only_turn,
    unnest([t.text FOR t IN history IF t.role = 'user'] || [query.text]) AS text FROM ({_ROWS}))
GROUP BY ALL ORDER BY split, text, language, is_only_turn
"""
_RECORDINGS = f"""
SELECT split, id, turn.voice, turn.sha256 FROM (
    SELECT split, id, synthetic, unnest(history || [query]) AS turn,
        unnest([format('history-{{}}', n) FOR n IN range(1, len(history) + 1)] || ['query']) AS target
    FROM ({_ROWS}) WHERE imported)
WHERE turn.role = 'user' AND turn.sha256 IS NOT NULL AND NOT list_contains(synthetic, target) ORDER BY ALL
"""
Keep = Callable[[str], bool]  # chooses texts, and clips by their hashes


class _Match(NamedTuple):
    value: str  # a text, or a clip's hash
    ours: list[str]  # row ids
    theirs: list[str]


@dataclass
class SplitContent:
    """What the users say in one split: each distinct text with its rows, and each imported recording."""

    name: str
    split: str
    texts: pa.Table  # in Arrow, as a million must fit
    recordings: list[Recording] = field(default_factory=list)

    def turns(self, keep: Keep) -> Iterator[tuple[int, UserText]]:
        """Each text that is compared, with its place in `texts`."""
        batches = self.texts.select(["text", "language", "is_only_turn"]).to_batches(4096)
        rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
        for at, (text, language, is_only_turn) in enumerate(rows):
            if keep(text) and (turn := to_compare(text, language, is_only_turn)):
                yield at, turn

    def cell(self, column: str, at: int | str) -> Any:
        return self.texts[column][int(at)].as_py()


def max_similarity_of(*manifests: Manifest | None) -> float | None:
    """The strictest limit that the datasets were built with. One that states none has the default."""
    limits = [(one.spec.get("qc", {}) if one else {}).get("max_similarity", MAX_SIMILARITY) for one in manifests]
    return min((limit for limit in limits if limit is not None), default=None)


class DuplicateAudit:
    """Compares splits by the same rules as the build's screen. Its findings have the form of `find_overlap`'s.

    A finding also has `pairs`: pairs of row ids, one from each side, in which every row concerned appears.
    """

    def __init__(self, max_similarity: float | None, cache: VectorCache) -> None:
        self._limit, self._cache = max_similarity, cache

    def read(self, database: Database, files: Files, prefix: str = "") -> list[SplitContent]:
        texts, splits = database.sql(_TEXTS).to_arrow_table(), defaultdict[str, list[Recording]](list)
        # Only an imported row has recordings. A row of any kind has a text, unless its shard was tampered with.
        may_have_any = pc.any(texts["any_imported"]).as_py() or texts["text"].null_count
        texts = texts.filter(pc.is_valid(texts["text"]))
        for row in database.sql(_RECORDINGS).fetchall() if may_have_any else ():
            splits[row[0]].append(Recording(*row))
        fingerprint_shards((one for found in splits.values() for one in found), files.data, self._cache)
        contents, start = [], 0
        for run in texts["split"].value_counts().to_pylist():
            split, count = run["values"], run["counts"]
            contents.append(SplitContent(prefix + split, split, texts.slice(start, count), splits[split]))
            start += count
        return contents

    def between_splits(
        self, splits: list[SplitContent], order: Iterable[str], others: Iterable[SplitContent] = ()
    ) -> list[dict[str, Any]]:
        """Compare the splits with each other, in the given order of names, and with another dataset's."""
        place = {name: at for at, name in enumerate(order)}
        splits = sorted(splits, key=lambda one: place.get(one.split, len(place)))
        found: list[dict[str, Any]] = []
        for one, other in [*combinations(splits, 2), *product(splits, others)]:
            if len(one.texts) <= len(other.texts):  # the index holds the smaller side
                found += self._compare(one, other, _all, _all)
            else:
                found += map(_reversed, self._compare(other, one, _all, _all))
        return found

    def new_between_splits(
        self, splits: list[SplitContent], is_published: Callable[[str, str], bool]
    ) -> list[dict[str, Any]]:
        """Compare only the pairs that have a new side. `is_published` takes a split, and a text or a clip's hash."""

        def compare(one: SplitContent, other: SplitContent) -> Iterator[dict[str, Any]]:
            def is_new(value: str) -> bool:
                return not is_published(one.split, value)

            def is_due(value: str) -> bool:  # two new sides are compared once, from the smaller split
                is_smaller = (len(one.texts), one.split) < (len(other.texts), other.split)
                return is_smaller or is_published(other.split, value)

            return map(_reversed, self._compare(other, one, is_due, is_new))  # a search for each new text

        return [finding for pair in permutations(splits, 2) for finding in compare(*pair)]

    def within_splits(self, splits: list[SplitContent]) -> list[dict[str, Any]]:
        """Written rows that repeat one another, and recordings under two speakers. Neither is a leak."""
        return [
            finding
            for one in splits
            for finding in _findings(one, one, text=self._repeated_texts(one), audio=self._shared_speakers(one))
        ]

    def _compare(self, one: SplitContent, other: SplitContent, ours: Keep, theirs: Keep) -> Iterator[dict[str, Any]]:
        def texts() -> Iterator[_Match]:
            if next(other.turns(theirs), None) is None:
                return
            with closing(TurnIndex(self._limit, self._cache)) as index:
                is_empty = True
                for at, turn in one.turns(ours):
                    index.add(str(at), turn)
                    is_empty = False
                for at, turn in () if is_empty else other.turns(theirs):
                    for rival, _ in index.matches(turn):
                        yield _Match(turn.text, one.cell("ids", rival), other.cell("ids", at))

        def recordings() -> Iterator[_Match]:
            index = RecordingIndex(self._cache)
            for recording in one.recordings:
                if ours(recording.sha256):
                    index.add(recording)
            for recording in other.recordings:
                for rival in index.matches(recording) if theirs(recording.sha256) else ():
                    yield _Match(recording.sha256, [rival.row], [recording.row])

        return _findings(one, other, text=texts(), audio=recordings())

    def _repeated_texts(self, split: SplitContent) -> Iterator[_Match]:
        with closing(TurnIndex(self._limit, self._cache, exact=False)) as index:
            for at, turn in split.turns(_all):
                if split.cell("imported", at):
                    continue
                ids, groups = split.cell("ids", at), split.cell("groups", at)
                for rival in [str(at), *(owner for owner, _ in index.matches(turn))]:
                    first = split.cell("groups", rival)[0]
                    if later := [row for row, group in zip(ids, groups, strict=True) if group != first]:
                        yield _Match(turn.text, split.cell("ids", rival)[:1], later)
                index.add(str(at), turn)

    def _shared_speakers(self, split: SplitContent) -> Iterator[_Match]:
        index = RecordingIndex(self._cache, exact=False)
        for recording in split.recordings:
            for rival in filter(recording.conflicts_with, index.matches(recording)):
                yield _Match(recording.sha256, [rival.row], [recording.row])
            index.add(recording)


def _findings(one: SplitContent, other: SplitContent, **kinds: Iterable[_Match]) -> Iterator[dict[str, Any]]:
    for kind, matches in kinds.items():
        values, pairs, paired = set[str](), list[list[str]](), set[tuple[int, str]]()
        for value, ours, theirs in matches:
            values.add(value)
            for pair in [*([row, theirs[0]] for row in ours), *([ours[0], row] for row in theirs[1:])]:
                if not paired.issuperset(enumerate(pair)):
                    paired.update(enumerate(pair))
                    pairs.append(pair)
        if values:
            yield {
                "kind": kind,
                "splits": [one.name, other.name],
                "shared": sorted(values)[:_SHOWN],
                "samples": list(dict.fromkeys(row for pair in pairs[:_SHOWN] for row in pair)),
                # Two datasets' splits of one name have the same role, so they hold nothing out from each other.
                "held_out": one.split != other.split,
                "what": _WHAT[kind],
                "count": len(values),
                "pairs": pairs,
                "remedy": _REMEDY,
            }


def _reversed(finding: dict[str, Any]) -> dict[str, Any]:
    return finding | {"splits": finding["splits"][::-1], "pairs": [pair[::-1] for pair in finding["pairs"]]}


def _all(_: str) -> bool:
    return True
