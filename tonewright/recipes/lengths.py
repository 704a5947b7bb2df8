"""Cut alternative replies to about one length, so that length cannot give a grade away."""

import re
from itertools import product

# A title's full stop ends no sentence.
_SENTENCE_END = re.compile(r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\.)[.!?](?= +[A-Z])|[。！？](?=\w)")


def levelled(texts: list[str]) -> list[str]:
    """Each text's first sentences, as many as bring the lengths closest together. No sentence is cut into."""
    return list(min(product(*map(_openings, texts)), key=_spread))


def _openings(text: str) -> list[str]:
    """Longest first, so that a tie cuts least."""
    return [text, *reversed([text[: end.end()] for end in _SENTENCE_END.finditer(text)][:8])]


def _spread(texts: tuple[str, ...]) -> float:
    lengths = [len(text) for text in texts]
    return (max(lengths) - min(lengths)) / max(sum(lengths), 1)
