"""Find what each pair of splits shares, and whether it was meant to be held out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tonewright.audit.database import Database
from tonewright.audit.usage import EXAMPLES, Usage, UsedNames, read_usage
from tonewright.schemas.promises import Promises
from tonewright.schemas.speakers import speaker_keys

_VALUES_SHOWN = 20
Shared = list[pa.Table]  # the uses of the shared values, a table a side; empty if there are none


@dataclass(frozen=True)
class SplitUsage:
    """One side of a comparison: a split, its dataset's promises, and what its rows use."""

    name: str
    split: str
    promises: Promises
    usage: Usage

    def holds_out(self, other: "SplitUsage") -> list[str]:
        return self.promises.axes(self.split, other.split)


def read_sides(
    database: Database, promises: Promises, prefix: str = "", names: Iterable[UsedNames] | None = None
) -> list[SplitUsage]:
    found, held_out = read_usage(database, names), promises.held_out
    ordered = [*(split for split in held_out if split in found), *(split for split in found if split not in held_out)]
    return [SplitUsage(prefix + split, split, promises, found[split]) for split in ordered]


def find_overlap(sides: list[SplitUsage], others: list[SplitUsage] | None = None) -> list[dict[str, Any]]:
    """Compare the splits of `sides` with each other, and with those of another dataset."""
    pairs = [*combinations(sides, 2), *product(sides, others or [])]
    return [entry for one, other in pairs for entry in _compare(one, other)]


def describe(entry: dict[str, Any]) -> str:
    """Put one entry of `find_overlap` into a sentence."""
    more = entry["count"] - len(entry["shared"][:5])
    values = ", ".join(map(repr, entry["shared"][:5])) + (f" and {more} more" if more else "")
    return f"{' and '.join(entry['splits'])} share {entry['what']}: {values}"


def _compare(one: SplitUsage, other: SplitUsage) -> Iterator[dict[str, Any]]:
    # Two datasets' splits of one name are the same role, so they hold nothing out from each other.
    distinct_roles = one.split != other.split
    held_axes = {*one.holds_out(other), *other.holds_out(one)}
    query_audio = _common(one, other, "query audio")
    reply_audio = _common(one, other, "audio")
    if query_audio:
        reply_audio = [uses.filter(pc.invert(_among(uses, query_audio[0]))) for uses in reply_audio]
    checkers = (
        _common(one, other, "checker") + _common(one, other, "checker", "llm") + _common(one, other, "llm", "checker")
    )
    findings = [
        ("llm", "LLM families", _common(one, other, "llm"), "llm" in held_axes),
        ("llm", "a held-out LLM family, as writer and as judge", _held_out_judges(one, other), True),
        ("tts", "TTS families", _common(one, other, "tts"), "tts" in held_axes),
        ("voice", "voices", _common_voices(one, other), "voice" in held_axes),
        ("voice", "a held-out user's voice, as the named assistant's", _held_out_assistants(one, other), True),
        (
            "prompt",
            "prompts",
            _common(one, other, "prompt") or _common(one, other, "prompt text"),
            "prompt" in held_axes,
        ),
        ("topic", "topics", _common(one, other, "topic"), "topic" in held_axes),
        ("text", "groups", _common(one, other, "group"), True),
        ("text", "reply wordings", _common(one, other, "reply"), False),
        ("audio", "identical query clips", query_audio, True),
        # One voice saying one stock reply gives the same clip, which is no leak unless voices are held out.
        ("audio", "identical reply clips", reply_audio, bool(held_axes & {"voice", "tts"})),
        ("checker", "checking models", checkers, False),
    ]
    for kind, what, shared, held_out in findings:
        if any(shared):
            distinct = pc.unique(pa.concat_tables(shared)["value"])
            values = sorted(distinct.take(pc.bottom_k_unstable(distinct, _VALUES_SHOWN)).to_pylist())
            yield {
                "kind": kind,
                "splits": [one.name, other.name],
                "shared": values,
                "samples": list(dict.fromkeys(row for value in values[:5] for row in _examples(shared, value))),
                "held_out": held_out and distinct_roles,
                "what": what,
                "count": len(distinct),
            }


def _common(one: SplitUsage, other: SplitUsage, kind: str, other_kind: str | None = None) -> Shared:
    ours, theirs = one.usage[kind], other.usage[other_kind or kind]
    fewer, more = sorted((ours, theirs), key=len)
    both = more.filter(_among(more, fewer))
    return [uses.filter(_among(uses, both)) for uses in (ours, theirs)] if both else []


def _common_voices(one: SplitUsage, other: SplitUsage, kind: str = "voice", other_kind: str = "voice") -> Shared:
    """The uses of every name that shares a speaker with a name on the other side, however each is spelt."""
    sides = [one.usage[kind], other.usage[other_kind]]
    names = [pc.unique(uses["value"]).to_pylist() for uses in sides]
    ours, theirs = ({key for name in side for key in speaker_keys(name)} for side in names)
    both = ours & theirs
    shared = pa.array([name for side in names for name in side if speaker_keys(name) & both], pa.large_string())
    return [uses.filter(pc.is_in(uses["value"], shared)) for uses in sides] if both else []


def _held_out_judges(one: SplitUsage, other: SplitUsage) -> Shared:
    """Where a split's held-out LLM chose the scripts of a split that it is held out from."""
    pairs = [(held, rest) for held, rest in ((one, other), (other, one)) if "llm" in held.holds_out(rest)]
    return [uses for held, rest in pairs for uses in _common(held, rest, "llm", "judge")]


def _held_out_assistants(one: SplitUsage, other: SplitUsage) -> Shared:
    """Where a split's held-out user speaks as the named assistant of a split that it is held out from."""
    pairs = [(held, rest) for held, rest in ((one, other), (other, one)) if "voice" in held.holds_out(rest)]
    return [uses for held, rest in pairs for uses in _common_voices(held, rest, "user voice", "named assistant")]


def _among(uses: pa.Table, others: pa.Table) -> Any:
    return pc.is_in(uses["value"], others["value"])


def _examples(shared: Shared, value: str) -> Iterator[str]:
    for uses in shared:
        yield from sorted(set(uses.filter(pc.equal(uses["value"], value))["id"].to_pylist()))[:EXAMPLES]
