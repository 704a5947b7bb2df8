"""How far a transcript is from its script, after both are normalised the same way."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import groupby

import jiwer

from tonewright.schemas.dialogue import Record

_TOKEN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")
_SAME_WORD = {"ok": "okay", "alright": "all right", "cannot": "can not", "till": "until"}


class WordErrors(Record):
    words: int
    errors: int
    longest_insertion: int
    longest_deletion: int

    @property
    def rate(self) -> float | None:
        """None for a script with no words, which would otherwise score as perfect."""
        return self.errors / self.words if self.words else None


def tokens(text: str, language: str) -> list[str]:
    """Normalised words; in Chinese and Japanese, characters."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'")
    # Whisper's normaliser drops whatever is in round brackets, but a speaker reads it out.
    text = re.sub(r"[()]", " ", text)
    if language != "en":
        text = re.sub(r"\[[^\]]*\]|<[^>]*>", " ", text).casefold()
        return _TOKEN.findall("".join(" " if unicodedata.category(c)[0] in "PS" else c for c in text))
    text = re.sub(r"(?<=\d):00\b|(?<=\d) o'clock", "", re.sub(r"(?i)\b([ap])\.m\b", r"\1m", text))
    text = re.sub(r"(?i)(?<=\d)(?=[ap]m\b)", " ", text)
    text = re.sub(r"[A-Za-z]+", lambda word: _SAME_WORD.get(word[0].lower(), word[0]), text)
    # The normaliser leaves a full stop behind an ellipsis.
    return [word for token in _TOKEN.findall(_english()(text)) if (word := token.rstrip("."))]


def compare_words(script: str, transcript: str, language: str) -> WordErrors:
    wanted, heard = tokens(script, language), tokens(transcript, language)
    errors = longest_insertion = longest_deletion = 0
    (chunks,) = jiwer.process_words(" ".join(wanted), " ".join(heard)).alignments
    for equal, group in groupby(chunks, lambda chunk: chunk.type == "equal"):
        stretch = list(group)
        missing = wanted[stretch[0].ref_start_idx : stretch[-1].ref_end_idx]
        extra = heard[stretch[0].hyp_start_idx : stretch[-1].hyp_end_idx]
        if equal or _only_spacing_differs(missing, extra):
            continue
        errors += max(len(missing), len(extra))
        longest_insertion = max(longest_insertion, len(extra) - len(missing))
        longest_deletion = max(longest_deletion, len(missing) - len(extra))
    return WordErrors(
        words=len(wanted), errors=errors, longest_insertion=longest_insertion, longest_deletion=longest_deletion
    )


def _only_spacing_differs(missing: list[str], extra: list[str]) -> bool:
    """As in "every day" and "everyday", which sound alike. "1 2" and "12" do not."""
    joined = "".join(missing)
    return joined.isalpha() and joined == "".join(extra)


@cache
def _english() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    normalise: Callable[[str], str] = EnglishTextNormalizer()
    return normalise
