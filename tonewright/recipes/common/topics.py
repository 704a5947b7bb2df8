"""The topics of a spec. A built-in topic has one name in every language, so that holding it out covers them all."""

from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.table import read_list
from tonewright.languages.registry import ENGLISH, language_for
from tonewright.qc.text.similarity import normalize_text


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
        return read_list(path, "topic", max_mb=16)
    except BadInput as error:
        raise BadInput(f"{error} `topics` takes a file, or a list in brackets.") from None
