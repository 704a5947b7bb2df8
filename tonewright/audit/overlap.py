"""What each pair of splits shares, and whether that breaks a promise."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from tonewright.audit.database import Database
from tonewright.audit.ingredients import EXAMPLES, Ingredients, read_ingredients
from tonewright.qc.similarity import TextIndex, folded

_VALUES_SHOWN = 20
Shared = dict[str, list[str]]  # value -> example ids


@dataclass(frozen=True)
class Side:
    name: str
    split: str
    held_out: list[str]
    made_of: Ingredients


def read_sides(database: Database, held_out: dict[str, list[str]], prefix: str = "") -> list[Side]:
    found = read_ingredients(database)
    ordered = [*(split for split in held_out if split in found), *(split for split in found if split not in held_out)]
    return [Side(prefix + split, split, held_out.get(split, []), found[split]) for split in ordered]


def find_overlap(sides: list[Side], others: list[Side] | None = None) -> list[dict[str, Any]]:
    """Within `sides`, and between them and another dataset's."""
    pairs = [*combinations(sides, 2), *product(sides, others or [])]
    return [entry for one, other in pairs for entry in _compare(one, other)]


def describe(entry: dict[str, Any]) -> str:
    more = entry["count"] - len(entry["shared"][:5])
    values = ", ".join(map(repr, entry["shared"][:5])) + (f" and {more} more" if more else "")
    return f"{' and '.join(entry['splits'])} share {entry['what']}: {values}"


def _compare(one: Side, other: Side) -> Iterator[dict[str, Any]]:
    # Two datasets' splits of one name are the same role, and promise each other nothing.
    apart = one.split != other.split
    promised = {*one.held_out, *other.held_out}
    query_audio = _common(one, other, "query audio")
    reply_audio = {value: ids for value, ids in _common(one, other, "audio").items() if value not in query_audio}
    checkers = (
        _common(one, other, "checker") | _common(one, other, "checker", "llm") | _common(one, other, "llm", "checker")
    )
    findings = [
        ("llm", "LLM families", _common(one, other, "llm"), "llm" in promised),
        ("tts", "TTS families", _common(one, other, "tts"), "tts" in promised),
        ("voice", "voices", _common(one, other, "voice"), "voice" in promised),
        (
            "prompt",
            "prompts",
            _common(one, other, "prompt") or _common(one, other, "prompt text"),
            "prompt" in promised,
        ),
        ("topic", "topics", _common(one, other, "topic"), "topic" in promised),
        ("text", "exact or near-duplicate queries", _near_queries(one.made_of, other.made_of), True),
        ("text", "groups", _common(one, other, "group"), True),
        ("text", "reply wordings", _common(one, other, "reply"), False),
        ("audio", "identical query clips", query_audio, True),
        # One voice saying one stock reply gives the same clip, which is no leak unless voices are held out.
        ("audio", "identical reply clips", reply_audio, bool(promised & {"voice", "tts"})),
        ("checker", "checking models", checkers, False),
    ]
    for kind, what, shared, held_out in findings:
        if shared:
            values = sorted(shared)[:_VALUES_SHOWN]
            yield {
                "kind": kind,
                "splits": [one.name, other.name],
                "shared": values,
                "samples": list(dict.fromkeys(row for value in values[:5] for row in shared[value])),
                "held_out": held_out and apart,
                "what": what,
                "count": len(shared),
            }


def _common(one: Side, other: Side, kind: str, other_kind: str | None = None) -> Shared:
    ours, theirs = one.made_of.uses[kind], other.made_of.uses[other_kind or kind]
    return {value: ours[value] + theirs[value] for value in ours.keys() & theirs.keys()}


def _near_queries(one: Ingredients, other: Ingredients) -> Shared:
    fewer, more = sorted((one.queries, other.queries), key=len)
    shared: Shared = {}
    with closing(TextIndex()) as index:
        for row_id, text in fewer:
            if folded(text):
                index.add(row_id, text)
        for row_id, text in more:
            if matches := index.matches(text):
                shared.setdefault(text, [row_id, *(match for match, _ in matches[:EXAMPLES])])
    return shared
