"""How much a score falls from in-generator data to held-out data, and how two systems differ."""

from collections import Counter
from itertools import permutations
from typing import Any

from tonewright.errors import BadInput
from tonewright.evaluate.rows import Rows
from tonewright.evaluate.scores import differences, paired_differences
from tonewright.evaluate.scoring import Marking

_GENERATORS = {"llm", "tts", "voice", "prompt"}  # a topic is not one


def gaps_between_splits(marking: Marking) -> list[dict[str, Any]]:
    """One for each two scored splits of which the second holds out more generators."""
    held_out, gaps = marking.rows.manifest.held_out, []
    entries = {name: [entry for entry in marking.sheet.entries if entry.split == name] for name in marking.splits}
    for near, far in permutations(marking.splits, 2):
        if _GENERATORS & set(held_out[near]) < _GENERATORS & set(held_out[far]):
            axes = [axis for axis in held_out[far] if axis not in held_out[near]]
            scores = differences(entries[near], entries[far], marking.protocol.statistics)
            gaps.append({"in_generator": near, "held_out": far, "differs_in": axes, "paired": False, "scores": scores})
    return gaps


def resplit_of(marking: Marking) -> str:
    """The split that was made again, which must be among those scored."""
    folder, resplit = marking.rows.folder, marking.rows.manifest.resplit
    if resplit is None:
        raise BadInput(f"{folder} was not made by `resplit`. Evaluate the new dataset, with the old one as --source.")
    if resplit.split not in marking.splits:
        raise BadInput(
            f"Only the {resplit.split} split of {folder} has pairs in its source, and it is not being scored."
        )
    return resplit.split


def check_source(rows: Rows, source: Rows, split: str) -> None:
    replaced = Counter(row.replaces for row in rows.read([split]) if row.replaces)
    if repeated := [id for id, count in replaced.items() if count > 1]:
        raise BadInput(f"Several rows of {rows.folder} replace {repeated[0]}, so they cannot be paired. Omit --source.")
    if not source.split_of(replaced):
        raise BadInput(
            f"No row of {rows.folder} replaces a row of {source.folder}. "
            "Give the dataset that was resplit as --source, or its version of that time, under versions/."
        )


def gap_from_source(marking: Marking, source: Marking) -> dict[str, Any]:
    """A resplit's rows against the rows that they replace."""
    [split] = source.splits
    originals = {(entry.id, entry.target): entry for entry in source.sheet.entries}
    remade = [entry for entry in marking.sheet.entries if entry.split == split]
    pairs = [(originals[key], entry) for entry in remade if (key := (entry.replaces or "", entry.target)) in originals]
    old, new = (side.rows.manifest.spec for side in (source, marking))
    return {
        "in_generator": f"{source.rows.folder}:{split}",
        "held_out": split,
        "differs_in": [axis for axis in ("llm", "tts") if _uses(old, split, axis) != _uses(new, split, axis)],
        "paired": True,
        "pairs": len(pairs),
        "unpaired": len(originals) + len(remade) - 2 * len(pairs),
        "replies": source.counts(),
        "scores": paired_differences(pairs, marking.protocol.statistics),
    }


def compare_systems(marking: Marking, other: Marking) -> dict[str, Any]:
    theirs = {(entry.id, entry.target): entry for entry in other.sheet.entries}
    ours = marking.sheet.entries
    pairs = [(entry, theirs[key]) for entry in ours if (key := (entry.id, entry.target)) in theirs]
    return {
        "against": str(other.path),
        "pairs": len(pairs),
        "unpaired": len(ours) + len(theirs) - 2 * len(pairs),
        "replies": other.counts(),
        "scores": paired_differences(pairs, marking.protocol.statistics),
    }


def _uses(spec: dict[str, Any], split: str, axis: str) -> set[str]:
    section = "llms" if axis == "llm" else axis
    return set(spec["splits"][split].get(section) or spec[section])
