"""Extract the answer from a model's free text."""

import json
import re

_THINKING = re.compile(r"\A.*(?:</think>|<think end>)|<think>.*\Z", re.DOTALL)
_MARKED = re.compile(r"<(answer|score|grade)>([^<]*)</\1>|\\boxed\{(?:\\text\{)?([^{}]*)\}|\[\[([^\[\]]*)\]\]", re.I)
_KEYS = ("answer", "choice", "grade", "score", "rating")


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text)


def final_answer(text: str) -> str:
    """Return the text that is tagged as the answer, or else whatever follows the thinking."""
    said = without_thinking(text)
    marked = _in_json(said) or ["".join(inside) for _, *inside in _MARKED.findall(said)]
    return " ".join(dict.fromkeys(marked or [said])).replace("*", "").strip()


def _in_json(text: str) -> list[str]:
    """If the text is one JSON object, return its first answer field. Other fields may mention other answers."""
    try:
        fields = json.loads(text.strip().strip("`").removeprefix("json"))
    except (ValueError, RecursionError):
        return []
    named = {key.lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}
    return [str(named[key]) for key in _KEYS if isinstance(named.get(key), str | int | float)][:1]
