"""When two texts count as the same, and an index that finds them without comparing every pair."""

import re
import sqlite3
import unicodedata
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

NEAR = 0.6  # Jaccard similarity of character 4-grams: about one word in seven changed
# Two texts are compared if they share two bands: 99.6% of the pairs at 0.6, and 1 in 2,000 of those at 0.2.
# That depends on the pair alone, so the audit never finds a duplicate that the build's screen could not.
_BANDS, _ROWS, _SHARED_BANDS = 96, 5, 2
_CANDIDATES = f"""
SELECT number, grams, bits FROM sketches WHERE number IN (
    SELECT number FROM bands WHERE band IN ({",".join("?" * _BANDS)}) GROUP BY 1 HAVING count(*) >= {_SHARED_BANDS})
ORDER BY number
"""
_SKETCH_BYTES = 64
_MOST_UNSHARED = (1 - NEAR) / (1 + NEAR)  # of two near duplicates' grams together


def normalize_text(text: str) -> str:
    """Lower-case words alone, so that punctuation and spacing make no difference."""
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())))


def similarity(first: str, second: str) -> float:
    ours, theirs = _grams(first), _grams(second)
    shared = len(ours & theirs)
    return shared / (len(ours) + len(theirs) - shared)


@lru_cache(256)  # a script compares each turn with every other
def _grams(text: str) -> frozenset[str]:
    text = normalize_text(text)
    return frozenset(text[start : start + 4] for start in range(max(1, len(text) - 3)))


class TextIndex:
    """An index of texts that finds near duplicates by MinHash. It is kept in a temporary database, to save memory."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE texts (number INTEGER PRIMARY KEY, owner TEXT, text TEXT);"
            "CREATE TABLE sketches (number INTEGER PRIMARY KEY, grams INTEGER, bits BLOB);"
            "CREATE TABLE bands (band INTEGER, number INTEGER, PRIMARY KEY (band, number)) WITHOUT ROWID"
        )
        self._hashed = 0

    def add(self, owner: str, text: str) -> None:
        """Add a text. It is hashed at the next search, so a rebuild with nothing to do hashes nothing."""
        self._db.execute("INSERT INTO texts (owner, text) VALUES (?, ?)", (owner, text))

    def matches(self, text: str) -> list[tuple[str, str]]:
        """The owner and text of each exact or near duplicate, earliest first."""
        self._hash_the_added()
        ours = _hashes(text)
        # Each bit that differs is a gram that only one text has, so this loses nothing and spares most comparisons.
        close = [
            self._db.execute("SELECT owner, text FROM texts WHERE number = ?", (number,)).fetchone()
            for number, grams, bits in self._db.execute(_CANDIDATES, ours.bands)
            if (ours.bits ^ int.from_bytes(bits)).bit_count() < _MOST_UNSHARED * (ours.grams + grams) + 1
        ]
        return [(owner, other) for owner, other in close if similarity(text, other) >= NEAR]

    def close(self) -> None:
        self._db.close()

    def _hash_the_added(self) -> None:
        for number, text in self._db.execute("SELECT number, text FROM texts WHERE number > ?", (self._hashed,)):
            bands, grams, bits = _hashes(text)
            self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", zip(bands, repeat(number)))
            self._db.execute("INSERT INTO sketches VALUES (?, ?, ?)", (number, grams, bits.to_bytes(_SKETCH_BYTES)))
            self._hashed = number


class _Hashes(NamedTuple):
    bands: list[int]
    grams: int  # how many
    bits: int  # one set for each gram


@lru_cache(4)  # a text is searched for, then added
def _hashes(text: str) -> _Hashes:
    signature, weights = _hashers()
    signature, grams = signature.copy(), [gram.encode(errors="replace") for gram in _grams(text)]
    signature.update_batch(grams)
    rows = signature.hashvalues.reshape(_BANDS, _ROWS).astype(np.int64)
    bits = sum(1 << place for place in {crc32(gram) % (8 * _SKETCH_BYTES) for gram in grams})
    return _Hashes((rows * weights).sum(axis=1).tolist(), len(grams), bits)


@cache
def _hashers() -> tuple[Any, Any]:
    """A blank signature, and the weights that fold each band of it into one number."""
    from datasketch import MinHash

    weights = np.random.RandomState(0).randint(2**62, size=(_BANDS, _ROWS), dtype=np.int64) | 1
    return MinHash(num_perm=_BANDS * _ROWS), weights
