"""Fold the ways of writing one English utterance into one: Whisper's normaliser, and what it gets wrong or leaves."""

import re
from collections.abc import Callable
from functools import cache

_SAME_WORD = {"ok": "okay", "alright": "all right", "cannot": "can not", "till": "until"}
# The normaliser drops these, but a speaker reads them out, and whatever is in round brackets too.
_SIGNS = {
    r"[()]": " ",
    r"°": " degrees ",
    r"&": " and ",
    r"\+": " plus ",
    r"(?<= )=(?= )": "equals",
    r"#(?=\d)": " number ",
    r"(?<!\S)[-−](?=\d)": " minus ",
    r"¥(\d+(?:[,.]\d+)*)": r" \1 yen ",
    r"(?<=\d) %": "%",
}
_TIMES = {r"(?i)\b([ap])\.m\b": r"\1m", r"(?<=\d):00\b|(?<=\d) o'clock": "", r"(?i)(?<=\d)(?=[ap]m\b)": " "}


def normalised(text: str) -> str:
    for written, said in (_SIGNS | _TIMES).items():
        text = re.sub(written, said, text)
    return _normaliser()(re.sub(r"[A-Za-z]+", lambda word: _SAME_WORD.get(word[0].lower(), word[0]), text))


@cache
def _normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise: Callable[[str], str] = EnglishTextNormalizer()
    return normalise
