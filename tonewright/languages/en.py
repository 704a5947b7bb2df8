"""English, normalised by Whisper's text normaliser, with corrections for what that gets wrong or leaves."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from tonewright.backends.hub.downloads import MINILM
from tonewright.languages.base import HAN, TOKEN, Language, scripts_of
from tonewright.languages.en_spellings import spelled_alike
from tonewright.languages.zh_normalizer import simplified

_PLAIN = re.compile(r"[A-Za-z .,;:!?'’\"—-]+")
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


class English(Language):
    """Numbers, contractions, units and homophones count as the same however they are written."""

    sentence_encoder = MINILM
    stock_words = (
        "a again ah all alright and appreciate are bye can course day do does fine for good goodbye got great guess "
        "have hello help helps hey hi how i idea ill im is it its know lot makes maybe me morning much nice no not of "
        "oh ok okay please really right see sense so sounds sure thank thanks that thats there think too true try very "
        "welcome well will yeah yes you your youre"
    )

    def tokens(self, text: str, other: str = "") -> list[str]:
        return list(english_words(simplified(text) if HAN.search(text) else text))

    def spelled_alike(self, script: str, transcript: str) -> tuple[str, str]:
        return spelled_alike(script, transcript)

    def is_plainly_within(self, text: str, max_words: int) -> bool:
        # The normaliser drops only fillers such as "hmm", and at most makes four words of one, as of "imma".
        words = re.findall("[A-Za-z]+", text)
        return bool(_PLAIN.fullmatch(text)) and len(words) <= max_words // 4 and any(len(word) > 3 for word in words)

    def in_another_script(self, text: str) -> bool:
        return not text.isascii() and bool(set(scripts_of(text)) - {"LATIN"})


@lru_cache(4096)  # each text is compared several times, and the normaliser is slow
def english_words(text: str) -> tuple[str, ...]:
    """Split English text into normalised words."""
    for written, said in (_SIGNS | _TIMES).items():
        text = re.sub(written, said, text)
    text = _normaliser()(re.sub(r"[A-Za-z]+", lambda word: _SAME_WORD.get(word[0].lower(), word[0]), text))
    # The normaliser leaves a full stop behind an ellipsis.
    return tuple(word for token in TOKEN.findall(text) if (word := token.rstrip(".")))


@cache
def _normaliser() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise: Callable[[str], str] = EnglishTextNormalizer()
    return normalise
