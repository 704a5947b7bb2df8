"""The part of a model's free text that is its answer."""

import re

_THINKING = re.compile(r"\A.*(?:</think>|<think end>)|<think>.*\Z", re.DOTALL)
_TAGGED = re.compile(r"<(answer|score|grade)>([^<]*)</\1>", re.IGNORECASE)


def final_answer(text: str) -> str:
    """What stands in answer tags, or else whatever follows the thinking."""
    said = _THINKING.sub("", text)
    return " ".join([inside for _, inside in _TAGGED.findall(said)] or [said]).replace("*", "").strip()
