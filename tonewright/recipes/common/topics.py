"""The topics of a spec. A built-in topic has one name in every language, so that holding it out covers them all."""

import re
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.table import NoSuchColumn, parse_table
from tonewright.files.text import read_text, without_fence
from tonewright.files.warning import warn_once
from tonewright.languages.registry import ENGLISH, language_for
from tonewright.qc.text.similarity import normalize_text

_HEADINGS = ("topic", "topics")


def read_topics(given: list[str] | Path | None) -> list[str]:
    topics: dict[str, str] = {}
    for line in filter(normalize_text, _in_file(given) if isinstance(given, Path) else given or ENGLISH.wording.topics):
        topics.setdefault(normalize_text(line), " ".join(line.split()))
    if not topics:
        raise BadInput("there is no topic here; write one a line")
    return list(topics.values())


def topic_in(language: str, topic: str | None) -> str | None:
    """Translate a built-in topic. A user's own topic stays as it was written."""
    is_translated = topic in ENGLISH.wording.topics and language_for(language).wording_file
    return language_for(language).wording.topics[topic] if topic and is_translated else topic


def _in_file(path: Path) -> list[str]:
    try:
        text = without_fence(read_text(path, max_mb=16))
    except BadInput as error:
        raise BadInput(f"{error} Give a file, or a list in brackets.") from None
    lines = text.strip().splitlines()
    if path.suffix.lower() in (".csv", ".tsv", ".jsonl"):
        for heading in _HEADINGS:
            try:
                return [row.cells[heading] for row in parse_table(path, text, heading)]
            except NoSuchColumn:
                continue
        lines = [_lone_cell(line) for line in lines]
    if lines and normalize_text(lines[0]) in _HEADINGS:
        return lines[1:]
    filled = [bool(normalize_text(line)) for line in lines]
    if filled[:2] == [True, False] and filled[2:4] == [True, True]:
        warn_once(f"{path}: '{lines[0][:60]}' is taken as a topic. If it is a title, remove it.")
    if columns := next((line for line in lines if re.search(r"\w\t+\w|\w;\w", line)), None):
        warn_once(f"{path}: {columns[:60]!r} is taken as one topic. Write one a line, or CSV with a `topic` column.")
    return lines


def _lone_cell(line: str) -> str:
    """Without the quotes and the empty columns that a spreadsheet adds."""
    cell = line.rstrip(",;\t ")
    return quoted[1].replace('""', '"') if (quoted := re.fullmatch(r'"((?:[^"]|"")*)"', cell)) else cell
