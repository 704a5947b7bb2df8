"""What `held_out` and `held_out_from` promise, as pairs of splits."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Promise(NamedTuple):
    """`split` shares nothing on `axis` (llm, tts, voice, prompt or topic) with `other`."""

    split: str
    other: str
    axis: str


class Promises:
    """Every promise of a spec or a manifest. It is made from their `splits` as plain data, and can be iterated."""

    def __init__(self, splits: Mapping[str, Mapping[str, Any]]) -> None:
        self.held_out: dict[str, list[str]] = {name: split.get("held_out", []) for name, split in splits.items()}
        self.held_out_from: dict[str, list[str]] = {
            name: split["held_out_from"] for name, split in splits.items() if split.get("held_out_from")
        }

    def __iter__(self) -> Iterator[Promise]:
        for split in self.held_out:
            for other in self.held_out:
                yield from (Promise(split, other, axis) for axis in self.axes(split, other))

    def axes(self, split: str, other: str) -> list[str]:
        """What `split` holds out from `other`, which may be a split of another dataset."""
        applies = split != other and other in self.held_out_from.get(split, [other])
        return self.held_out.get(split, []) if applies else []

    def pairs(self, axis: str) -> list[tuple[str, str]]:
        """Each split that holds `axis` out, with each split that it holds it out from."""
        return [(promise.split, promise.other) for promise in self if promise.axis == axis]

    def keeps_apart(self, one: str, other: str, axis: str) -> bool:
        """Whether either split holds `axis` out from the other."""
        return axis in self.axes(one, other) or axis in self.axes(other, one)

    def describe(self, split: str) -> str:
        """Such as "llm, voice (from train)". Empty if the split holds nothing out."""
        axes, others = ", ".join(self.held_out.get(split, [])), self.held_out_from.get(split)
        return f"{axes} (from {', '.join(others)})" if axes and others else axes
