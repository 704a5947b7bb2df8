"""The topics of a spec. A built-in topic has one name in every language, so that holding it out covers them all."""

from functools import cache
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.text import read_text
from tonewright.qc.similarity import folded


def read_topics(given: list[str] | Path | None) -> list[str]:
    try:
        lines = read_text(given, max_mb=16).splitlines() if isinstance(given, Path) else given or list(_in_mandarin())
    except BadInput as error:
        raise BadInput(f"{error} Give a file, or a list in brackets.") from None
    topics: dict[str, str] = {}
    for line in filter(folded, lines):
        topics.setdefault(folded(line), " ".join(line.split()))
    if not topics:
        raise BadInput("there is no topic here; write one a line")
    return list(topics.values())


def topic_in(language: str, topic: str | None) -> str | None:
    return _in_mandarin().get(topic, topic) if topic and language == "zh" else topic


@cache
def _in_mandarin() -> dict[str, str]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines)
