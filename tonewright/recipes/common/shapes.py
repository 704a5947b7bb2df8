"""Parts of the reply shapes that several recipes ask for."""

from typing import Any, Literal

_CONSOLING = ("comforting", "sorry")
_SUITING = {
    None: ("neutral", "happy", *_CONSOLING),
    "neutral": ("neutral", "happy", "comforting"),
    "happy": ("happy",),
    "surprised": ("happy", "comforting"),
}


def one_of(*values: str) -> Any:
    """A field that takes these words alone. With one word, it reminds a small model what it is writing."""
    return Literal[values]


def suiting_tones(query_emotion: str | None) -> tuple[str, ...]:
    """The deliveries open to a good reply. Any emotion that is not listed is distress."""
    return _SUITING.get(query_emotion, _CONSOLING)
