"""Count the word errors between a script and its transcript, after normalising both in the same way."""

import re
import unicodedata
from itertools import groupby

import jiwer

from tonewright.languages.registry import language_for
from tonewright.schemas.dialogue import Record

_NOTE = re.compile(r"(\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】|(?<![A-Za-z*])\*[^*]+\*(?![A-Za-z*]))")
_LONGEST_NOTE = 6  # words
# In a script, round brackets and asterisks hold words to be spoken, unless they name a sound or a pause.
_SOUND = r"(?:pause|sigh|laugh|chuckle|cough|sob|sniff|sniffle|sneeze|yawn|gasp)(?:e?s|b?ing|ter)?|叹气|笑声?|咳嗽|停顿"
_DIRECTION = re.compile(rf"\[[^\]]*\]|<[^>]*>|[(*【](?:\w+ )?(?:{_SOUND})(?: \w+ly)?[)*】]", re.IGNORECASE)


class WordErrors(Record):
    """A script's length in tokens, the transcript's errors, and its longest runs of added and missing tokens."""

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
    return language_for(language).tokens(_DIRECTION.sub(" ", _plain(text)), _plain(other))


def compare_words(script: str, transcript: str, language: str) -> WordErrors:
    """Count a transcript's errors. A note of a sound, such as "(rain falling)", counts only if the script has it."""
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
    if wanted != heard:
        script, transcript = language_for(language).spelled_alike(_plain(script), _plain(transcript))
        wanted, heard = tokens(script, language, transcript), tokens(transcript, language, script)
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


def _only_spacing_differs(missing: list[str], extra: list[str]) -> bool:
    """As in "every day" and "everyday", which sound alike. "1 2" and "12" do not."""
    joined = "".join(missing)
    return joined.isalpha() and joined == "".join(extra)
