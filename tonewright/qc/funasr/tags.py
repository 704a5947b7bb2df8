"""Parse the tags, such as <|en|><|SAD|><|Cough|>, in SenseVoice's text. Any may be missing, so order is not used."""

import re

from tonewright.schemas.labels import QUERY_EMOTIONS, canonical

LANGUAGES = ("zh", "en", "yue", "ja", "ko")
_TAG = re.compile(r"<\s*\|([^|]*)\|\s*>")
_MEANINGS = {
    "language": LANGUAGES,
    "emotion": QUERY_EMOTIONS,
    "event": ("bgm", "applause", "laugh", "cry", "sneeze", "breath", "cough", "sing"),
}


def split_tags(text: str) -> tuple[str, dict[str, str] | None]:
    """Return the words, and the first language, emotion and event tag. EMO_UNKNOWN and Speech count as no tag."""
    tags: dict[str, str] = {}
    for label in map(canonical, _TAG.findall(text)):
        for sort, labels in _MEANINGS.items():
            if label in labels:
                tags.setdefault(sort, label)
    return " ".join(_TAG.sub(" ", text).split()), tags or None
