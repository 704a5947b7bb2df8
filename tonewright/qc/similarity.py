"""When two texts count as the same, and an index that finds them without comparing every pair."""

import re
import sqlite3
import unicodedata
import zlib
from functools import cache
from typing import Any

NEAR = 0.6  # Jaccard similarity of character 4-grams: about one word in seven changed
_BANDS, _ROWS = 40, 4  # finds 99.6% of the pairs at 0.6, and all but one in 50,000 at 0.7


def folded(text: str) -> str:
    """Lower-case words alone, so that punctuation and spacing make no difference."""
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())))


def similarity(first: str, second: str) -> float:
    ours, theirs = _grams(first), _grams(second)
    return len(ours & theirs) / len(ours | theirs)


def _grams(text: str) -> set[str]:
    text = folded(text)
    return {text[start : start + 4] for start in range(max(1, len(text) - 3))}


class TextIndex:
    """Locality-sensitive hashing over a temporary database, so that memory stays flat."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE texts (number INTEGER PRIMARY KEY, owner TEXT, text TEXT);"
            "CREATE TABLE bands (band INTEGER, number INTEGER, PRIMARY KEY (band, number)) WITHOUT ROWID"
        )

    def add(self, owner: str, text: str) -> None:
        number = self._db.execute("INSERT INTO texts (owner, text) VALUES (?, ?)", (owner, text)).lastrowid
        self._db.executemany("INSERT INTO bands VALUES (?, ?)", [(band, number) for band in _bands(text)])

    def matches(self, text: str) -> list[tuple[str, str]]:
        """The owner and text of each exact or near duplicate, earliest first."""
        candidates = self._db.execute(
            "SELECT owner, text FROM texts WHERE number IN "
            f"(SELECT number FROM bands WHERE band IN ({','.join('?' * _BANDS)})) ORDER BY number",
            _bands(text),
        )
        return [(owner, other) for owner, other in candidates if similarity(text, other) >= NEAR]

    def close(self) -> None:
        self._db.close()


def _bands(text: str) -> list[int]:
    signature = _blank_signature().copy()
    signature.update_batch([gram.encode() for gram in _grams(text)])
    rows = signature.hashvalues.reshape(_BANDS, _ROWS)
    return [band << 32 | zlib.crc32(row.tobytes()) for band, row in enumerate(rows)]


@cache
def _blank_signature() -> Any:
    from datasketch import MinHash

    return MinHash(num_perm=_BANDS * _ROWS)
