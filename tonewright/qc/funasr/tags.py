"""SenseVoice writes tags such as <|en|><|SAD|><|Cough|> into its text. None is guaranteed, so each is known by name."""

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
    """The words, and the first tag of each sort in our spelling. EMO_UNKNOWN is no emotion, and Speech no event."""
    tags: dict[str, str] = {}
    for label in map(canonical, _TAG.findall(text)):
        for sort, labels in _MEANINGS.items():
            if label in labels:
                tags.setdefault(sort, label)
    return " ".join(_TAG.sub(" ", text).split()), tags or None
