"""Rewrite a dataset's card around what its user wrote in it: a three-way merge, by paragraph and by header key.

The card's last line lists a hash of each paragraph and header entry that was generated. Anything else is the user's.
"""

import hashlib
import json
import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from tonewright.schemas.manifest import Manifest
from tonewright.store.card.first import first_card
from tonewright.store.card.text import dataset_card

_STAMP = "<!-- Tonewright keeps your edits to this card. It knows its own parts by these hashes: {} / {} -->"
_STAMPED = re.compile(r"\n*<!-- Tonewright keeps your edits[^:]*:([0-9a-f\s]*)/([0-9a-f\s]*)-->")
_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTRY_START = re.compile(r"^(?=[\w\"'][^\n:]*:)", re.MULTILINE)
_ALWAYS_GENERATED = ("configs", "dataset_info")  # `datasets` loads the wrong files if these are out of date


def updated_card(card: str, manifest: Manifest) -> str:
    """The card of `manifest`, with the additions, edits and deletions that a user made to `card`."""
    header, body = _parts(_STAMPED.sub("", card))
    if stamp := _STAMPED.search(card):
        old_header, old_body = stamp[1].split(), stamp[2].split()
    else:
        written = {_hash(paragraph) for paragraph in body}
        candidates = [_hashes(generate(manifest)) for generate in (first_card, dataset_card)]
        old_header, old_body = max(candidates, key=lambda hashes: len(written & set(hashes[1])))
        if not written & set(old_body):  # no card, or one that is all the user's
            old_header, old_body = [], []
    new = dataset_card(manifest)
    new_header, new_body = _parts(new)
    parts = [
        "\n".join(["---", *_merged_header(old_header, header, new_header), "---"]),
        *_merged_body(old_body, body, new_body),
        _STAMP.format(*map(" ".join, _hashes(new))),
    ]
    return "\n\n".join(parts) + "\n"


def _parts(card: str) -> tuple[list[str], list[str]]:
    """A card's header entries and its paragraphs, as written."""
    header = _HEADER.match(card)
    entries = [entry.rstrip() for entry in _ENTRY_START.split(header[1]) if entry.strip()] if header else []
    body = card[header.end() if header else 0 :].strip("\n")
    return entries, body.split("\n\n") if body else []


def _hashes(card: str) -> tuple[list[str], list[str]]:
    header, body = _parts(card)
    return [_entry_hash(*_parsed(entry)) for entry in header], [_hash(paragraph) for paragraph in body]


def _hash(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="surrogateescape")).hexdigest()[:8]


def _entry_hash(key: str, value: Any) -> str:
    """By value, since the Hub's editor lays a header out anew."""
    return _hash(f"{key}: {value!r}")


@lru_cache(maxsize=64)  # the entry that lists the features is slow to parse, and rarely changes
def _parsed(entry: str) -> tuple[str, Any]:
    try:
        ((key, value),) = YAML(typ="safe", pure=True).load(entry).items()
    except (YAMLError, AttributeError, ValueError):  # a comment or a slip, which is kept as it is
        return entry.partition(":")[0], entry
    return key, value


def _merged_header(old: list[str], edited: list[str], new: list[str]) -> list[str]:
    generated, merged = {_parsed(entry)[0]: entry for entry in new}, []
    # Where a user added a key that the card already had, such as `license`, their own entry wins.
    theirs = {key for key, value in map(_parsed, edited) if _entry_hash(key, value) not in old}
    edited = [entry for entry in edited if _parsed(entry)[0] not in theirs or _entry_hash(*_parsed(entry)) not in old]
    for entry in edited:
        key, value = _parsed(entry)
        if (fresh := generated.pop(key, None)) is None:
            merged.append(entry)
            continue
        if key == "configs" and isinstance(value, list):
            added = [each for each in value if isinstance(each, dict) and each.get("config_name") != "default"]
            value = [each for each in value if each not in added]
            fresh = f"{key}: {json.dumps(_parsed(fresh)[1] + added, default=str)}"
        if _entry_hash(key, value) in old:
            merged += [fresh, *(line for line in entry.splitlines() if line.lstrip().startswith("#"))]
        elif key in _ALWAYS_GENERATED:
            merged += [fresh, *(f"# {line}" for line in entry.splitlines())]
        else:
            merged.append(entry)
    # An entry that the user deleted stays deleted.
    return merged + [
        entry for key, entry in generated.items() if key in _ALWAYS_GENERATED or _entry_hash(*_parsed(entry)) not in old
    ]


def _merged_body(old: list[str], edited: list[str], new: list[str]) -> list[str]:
    """A paragraph that the user replaced comes back, beside theirs, only when its figures change."""
    new_hashes = [_hash(paragraph) for paragraph in new]
    place: dict[int, int] = {}  # a gap between old paragraphs -> that gap in the new card
    unchanged: dict[int, int] = {}
    for kind, start, end, new_start, new_end in _changes(old, new_hashes):
        for index in range(start, end + 1):
            place.setdefault(index, new_end if index == end > start else min(new_start + index - start, new_end))
        if kind == "equal":
            unchanged.update(zip(range(start, end), range(new_start, new_end), strict=True))
    added, removed = defaultdict[int, list[str]](list), set[int]()
    stale = set(old) - set(new_hashes)
    for kind, start, end, first, last in _changes(old, [_hash(paragraph) for paragraph in edited]):
        if kind != "equal":
            removed |= {unchanged[index] for index in range(start, end) if index in unchanged}
            added[place[end] if old else len(new)] += [each for each in edited[first:last] if _hash(each) not in stale]
    merged = []
    for index, paragraph in enumerate(new):
        merged += added[index] + ([] if index in removed else [paragraph])
    return merged + added[len(new)]


def _changes(old: list[str], new: list[str]) -> list[tuple[Any, int, int, int, int]]:
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
