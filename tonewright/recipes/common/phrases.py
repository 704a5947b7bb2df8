"""Labels in words, for think text, questions and prompts. Written by code, so they claim only what is rendered."""

from tonewright.languages.registry import wording_for
from tonewright.schemas.labels import NO_SOUND

# The value of each attribute that marks nothing. Gender has none.
PLAIN = {
    "emotion": "neutral",
    "age": "adult",
    "rate": "normal",
    "volume": "normal",
    "event": NO_SOUND,
    "scene": NO_SOUND,
}


def heard(axis: str, label: str, language: str) -> str:
    """A label as a noun phrase, such as "a sad voice"."""
    phrases = wording_for(language).heard[axis]
    return (phrases.get(label) or phrases[None]).format(label.replace("_", " "))


def listed(phrases: list[str], language: str) -> str:
    """Join phrases as in "a, b and c"."""
    wording = wording_for(language)
    return wording.conjunction.join(filter(None, (wording.comma.join(phrases[:-1]), *phrases[-1:])))
