"""How far a transcript is from its script, after both are normalised the same way."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

import jiwer

from tonewright.qc.text.english import normalised
from tonewright.qc.text.mandarin import numbers_as_said, simplified
from tonewright.qc.text.spellings import spelled_alike
from tonewright.schemas.dialogue import Record

_CHINESE = ("zh", "cmn", "yue")
_HAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")  # and kana
_TOKEN = re.compile(rf"{_HAN.pattern}|(?:(?!{_HAN.pattern})\S)+")
_LATIN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ž]+(?:[' ][A-Za-zÀ-ÖØ-öø-ž]+)*")
_NOTE = re.compile(r"(\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】|(?<![A-Za-z*])\*[^*]+\*(?![A-Za-z*]))")
_LONGEST_NOTE = 6  # words
# In a script, round brackets and asterisks hold words to be spoken, unless they name a sound or a pause.
_SOUND = r"(?:pause|sigh|laugh|chuckle|cough|sob|sniff|sniffle|sneeze|yawn|gasp)(?:e?s|b?ing|ter)?|叹气|笑声?|咳嗽|停顿"
_DIRECTION = re.compile(rf"\[[^\]]*\]|<[^>]*>|[(*【](?:\w+ )?(?:{_SOUND})(?: \w+ly)?[)*】]", re.IGNORECASE)


class WordErrors(Record):
    words: int
    errors: int
    longest_insertion: int
    longest_deletion: int

    @property
    def rate(self) -> float | None:
        """None for a script with no words, which would otherwise score as perfect."""
        return self.errors / self.words if self.words else None


def tokens(text: str, language: str, other: str = "") -> list[str]:
    """Normalised words; in Chinese and Japanese, characters. `other` settles how Chinese digits were read."""
    text = _DIRECTION.sub(" ", _plain(text))
    if language == "en":
        return list(_english_words(simplified(text) if _HAN.search(text) else text))
    if language in _CHINESE:
        text = _LATIN.sub(lambda run: f" {' '.join(_english_words(run[0]))} ", simplified(text.replace("°C", "°")))
        text = numbers_as_said(text, simplified(_plain(other)))
    return _TOKEN.findall("".join(" " if unicodedata.category(c)[0] in "CPS" else c for c in text.casefold()))


def compare_words(script: str, transcript: str, language: str) -> WordErrors:
    """A recogniser may note any sound, as in "(rain falling)". Such words count only where the script has them."""
    parts = _NOTE.split(_plain(transcript))
    notes = {at: parts[at][1:-1] for at in range(1, len(parts), 2)}
    for at, inside in notes.items():
        parts[at] = inside if len(tokens(inside, language)) > _LONGEST_NOTE else ""
    best = _compare(script, " ".join(parts), language)
    for at, inside in notes.items():
        if best.errors and not parts[at]:
            spoken = _compare(script, " ".join([*parts[:at], inside, *parts[at + 1 :]]), language)
            if spoken.errors < best.errors:
                best, parts[at] = spoken, inside
    return best


def compared_tokens(script: str, transcript: str, language: str) -> tuple[list[str], list[str]]:
    """The tokens of each, with whatever can be written in several ways written alike."""
    wanted, heard = tokens(script, language, transcript), tokens(transcript, language, script)
    if language == "en" and wanted != heard:
        wanted, heard = (tokens(text, language) for text in spelled_alike(_plain(script), _plain(transcript)))
    return wanted, heard


def _compare(script: str, transcript: str, language: str) -> WordErrors:
    wanted, heard = compared_tokens(script, transcript, language)
    errors = longest_insertion = longest_deletion = 0
    chunks = [] if wanted == heard else jiwer.process_words(" ".join(wanted), " ".join(heard)).alignments[0]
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


def _plain(text: str) -> str:
    if text.isascii():
        return text
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return visible.replace("’", "'").replace("‘", "'")


@lru_cache(4096)  # each text is compared several times, and the normaliser is slow
def _english_words(text: str) -> tuple[str, ...]:
    # The normaliser leaves a full stop behind an ellipsis.
    return tuple(word for token in _TOKEN.findall(normalised(text)) if (word := token.rstrip(".")))


def _only_spacing_differs(missing: list[str], extra: list[str]) -> bool:
    """As in "every day" and "everyday", which sound alike. "1 2" and "12" do not."""
    joined = "".join(missing)
    return joined.isalpha() and joined == "".join(extra)
