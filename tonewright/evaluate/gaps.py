"""How much a score falls from in-generator data to held-out data, and how two systems differ."""

from collections import Counter
from itertools import permutations
from typing import Any, Literal

from tonewright.errors import BadInput
from tonewright.evaluate.rows import EvalDataset
from tonewright.evaluate.scores import Facet, Tallies, differences
from tonewright.evaluate.scoring import Scorer
from tonewright.schemas.manifest import Manifest

_GENERATORS = {"llm", "tts", "voice", "prompt"}  # a topic is not one


def gaps_between_splits(scorer: Scorer, tallies: dict[Facet | None, Tallies]) -> list[dict[str, Any]]:
    """Compare each pair of scored splits in which the second holds out more generators."""
    held_out, gaps = scorer.rows.manifest.held_out, []
    of_split = {name: tallies.get(("split", name), {}) for name in scorer.splits}
    for near, far in permutations(scorer.splits, 2):
        if _GENERATORS & set(held_out[near]) < _GENERATORS & set(held_out[far]) and _is_baseline(
            scorer.rows.manifest, near, far
        ):
            axes = [axis for axis in held_out[far] if axis not in held_out[near]]
            scores = differences(of_split[near], of_split[far], scorer.protocol.statistics)
            gaps.append({"in_generator": near, "held_out": far, "differs_in": axes, "paired": False, "scores": scores})
    return gaps


def resplit_of(scorer: Scorer) -> str:
    """Return the name of the split that `resplit` made again, which must be among those scored."""
    folder, resplit = scorer.rows.folder, scorer.rows.manifest.resplit
    if resplit is None:
        raise BadInput(f"{folder} was not made by `resplit`. Evaluate the new dataset, with the old one as --source.")
    if resplit.split not in scorer.splits:
        raise BadInput(
            f"Only the {resplit.split} split of {folder} has pairs in its source, and it is not being scored."
        )
    return resplit.split


def check_source(rows: EvalDataset, source: EvalDataset, split: str) -> None:
    """Raise BadInput unless the resplit's rows pair one to one with rows of `source`."""
    replaced = Counter(row.replaces for row in rows.read([split]) if row.replaces)
    if repeated := [id for id, count in replaced.items() if count > 1]:
        raise BadInput(f"Several rows of {rows.folder} replace {repeated[0]}, so they cannot be paired. Omit --source.")
    if not any(id in replaced for id, _ in source.ids_and_splits()):
        raise BadInput(
            f"No row of {rows.folder} replaces a row of {source.folder}. "
            "Give the dataset that was resplit as --source, or its version of that time, under versions/."
        )


def gap_from_source(scorer: Scorer, source: Scorer) -> dict[str, Any]:
    """Compare a resplit's rows with the rows that they replace."""
    [split] = source.splits
    old, new = (side.rows.manifest.spec for side in (source, scorer))
    return {
        "in_generator": f"{source.rows.folder}:{split}",
        "held_out": split,
        "differs_in": [axis for axis in ("llm", "tts") if _uses(old, split, axis) != _uses(new, split, axis)],
        "paired": True,
        **_paired(source, scorer, "replaces", split, source),
    }


def compare_systems(scorer: Scorer, other: Scorer) -> dict[str, Any]:
    """Compare two systems' replies to the same items."""
    return {"against": str(other.path), **_paired(scorer, other, "id", None, other)}


def _paired(
    first: Scorer, second: Scorer, link: Literal["id", "replaces"], split: str | None, counted: Scorer
) -> dict[str, Any]:
    """Compare each item of `second`, in `split` if given, with the item of `first` whose id is in its field `link`."""
    pairs, scores = first.table.paired_differences(second.table, link, split, first.protocol.statistics)
    unpaired = first.table.size() + second.table.size(split) - 2 * pairs
    return {"pairs": pairs, "unpaired": unpaired, "replies": counted.counts(), "scores": scores}


def _is_baseline(manifest: Manifest, near: str, far: str) -> bool:
    """A split that `far` is not held out from may use the same held-out LLM or TTS, and then shows no gap."""
    if manifest.promises().axes(far, near):
        return True
    axes = {"llm", "tts"} & set(manifest.held_out[far]) - set(manifest.held_out[near])
    return not any(_uses(manifest.spec, near, axis) & _uses(manifest.spec, far, axis) for axis in axes)


def _uses(spec: dict[str, Any], split: str, axis: str) -> set[str]:
    section = "llms" if axis == "llm" else axis
    return set(spec["splits"][split].get(section) or spec[section])
