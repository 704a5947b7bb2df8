"""When two texts count as the same, and an index that finds them without comparing every pair."""

import json
import re
import sqlite3
import unicodedata
from functools import cache, lru_cache
from itertools import repeat
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tonewright.qc.vectors import VectorCache

NEAR = 0.6  # Jaccard similarity of character 4-grams: about one word in seven changed
# Two texts are compared if they share two bands: 99.6% of the pairs at 0.6, and 1 in 2,000 of those at 0.2.
# That depends on the pair alone, so the audit never finds a duplicate that the build's screen could not.
_BANDS, _ROWS, _SHARED_BANDS = 96, 5, 2
_CANDIDATES = f"""
SELECT number, grams, bits FROM sketches WHERE number IN (
    SELECT number FROM bands WHERE band IN ({",".join("?" * _BANDS)}) GROUP BY 1 HAVING count(*) >= {_SHARED_BANDS}
    UNION ALL SELECT value FROM json_each(?))
ORDER BY number
"""
_SKETCH_BYTES = 64
# A text's hashes: its MinHash bands, how many grams it has, and one bit set for each gram.
_HASHES = np.dtype([("bands", "<u4", _BANDS), ("grams", "<u4"), ("bits", "u1", _SKETCH_BYTES)])
_RUN_TEXTS, _SHORTEST_RUN = 16_384, 256
_MOST_UNSHARED = (1 - NEAR) / (1 + NEAR)  # of two near duplicates' grams together
_ASCII_WORDS = {code: ord(c.lower() if re.match(r"\w", c) else " ") for code in range(128) for c in [chr(code)]} | {
    ord("'"): None
}


def normalize_text(text: str) -> str:
    """Lower-case words alone, so that punctuation and spacing make no difference."""
    if text.isascii():  # the same result, several times as fast
        return " ".join(text.translate(_ASCII_WORDS).split())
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
    """An index of texts that finds near duplicates by MinHash. With a `cache`, no text is hashed twice.

    It is kept in a temporary database, to save memory. Only where many texts are added between two searches, such as
    a dataset's published ones, do their bands go into sorted arrays, which are far quicker to fill.
    """

    def __init__(self, cache: VectorCache | None = None) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE texts (number INTEGER PRIMARY KEY, owner TEXT, text TEXT);"
            "CREATE TABLE sketches (number INTEGER PRIMARY KEY, grams INTEGER, bits BLOB);"
            "CREATE TABLE bands (band INTEGER, number INTEGER, PRIMARY KEY (band, number)) WITHOUT ROWID"
        )
        self._cache, self._hashed = cache, 0
        self._runs: list[_SortedBands] = []

    def add(self, owner: str, text: str) -> None:
        """Add a text. It is hashed at the next search, so a rebuild with nothing to do hashes nothing."""
        self._db.execute("INSERT INTO texts (owner, text) VALUES (?, ?)", (owner, text))

    def matches(self, text: str) -> list[tuple[str, str]]:
        """The owner and text of each exact or near duplicate, earliest first."""
        self._hash_the_added()
        (ours,) = np.frombuffer(self._hashes(text), _HASHES)
        our_bits, our_grams = int.from_bytes(ours["bits"].tobytes()), int(ours["grams"])
        in_runs = [number for run in self._runs for number in run.sharing(ours["bands"])]
        # Each bit that differs is a gram that only one text has, so this loses nothing and spares most comparisons.
        close = [
            self._db.execute("SELECT owner, text FROM texts WHERE number = ?", (number,)).fetchone()
            for number, grams, bits in self._db.execute(_CANDIDATES, [*ours["bands"].tolist(), json.dumps(in_runs)])
            if (our_bits ^ int.from_bytes(bits)).bit_count() < _MOST_UNSHARED * (our_grams + grams) + 1
        ]
        return [(owner, other) for owner, other in close if similarity(text, other) >= NEAR]

    def close(self) -> None:
        self._db.close()
        self._runs.clear()

    def _hash_the_added(self) -> None:
        added = self._db.execute("SELECT text FROM texts WHERE number > ? ORDER BY number", (self._hashed,))
        while texts := added.fetchmany(_RUN_TEXTS):
            hashes = np.frombuffer(b"".join(self._hashes(text) for (text,) in texts), _HASHES)
            numbers = range(self._hashed + 1, self._hashed + 1 + len(texts))
            sketches = zip(numbers, hashes["grams"].tolist(), map(bytes, hashes["bits"]), strict=True)
            self._db.executemany("INSERT INTO sketches VALUES (?, ?, ?)", sketches)
            if len(texts) >= _SHORTEST_RUN:
                self._runs.append(_SortedBands(numbers[0], hashes["bands"]))
            else:
                for number, bands in zip(numbers, hashes["bands"].tolist(), strict=True):
                    self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", zip(bands, repeat(number)))
            self._hashed = numbers[-1]

    def _hashes(self, text: str) -> bytes:
        return self._cache.bytes_of(f"{_method()} {text}", lambda: _hashes(text)) if self._cache else _hashes(text)


class _SortedBands:
    """The bands of up to 65,536 texts, which are numbered from `first`."""

    def __init__(self, first: int, bands: NDArray[np.uint32]) -> None:
        packed = np.sort(
            bands.astype(np.uint64) << np.uint64(16) | np.arange(len(bands), dtype=np.uint64)[:, None], None
        )
        self._first, self._bands, self._texts = (
            first,
            (packed >> np.uint64(16)).astype(np.uint32),
            packed.astype(np.uint16),
        )

    def sharing(self, bands: NDArray[np.uint32]) -> list[int]:
        """The numbers of the texts that have enough of these bands."""
        bands = np.unique(bands)
        starts, ends = self._bands.searchsorted(bands).tolist(), self._bands.searchsorted(bands, "right").tolist()
        found = [self._texts[start:end] for start, end in zip(starts, ends, strict=True) if start < end]
        if len(found) < _SHARED_BANDS:
            return []
        texts, counts = np.unique(np.concatenate(found), return_counts=True)
        return [self._first + text for text in texts[counts >= _SHARED_BANDS].tolist()]


@lru_cache(4)  # a text is searched for, then added
def _hashes(text: str) -> bytes:
    signature, weights = _hashers()
    signature, grams = signature.copy(), [gram.encode(errors="replace") for gram in _grams(text)]
    signature.update_batch(grams)
    rows = signature.hashvalues.reshape(_BANDS, _ROWS).astype(np.int64)
    bands = ((rows * weights).sum(axis=1) >> 32).astype("<u4")
    bits = sum(1 << place for place in {crc32(gram) % (8 * _SKETCH_BYTES) for gram in grams})
    return bytes(bands.tobytes()) + len(grams).to_bytes(4, "little") + bits.to_bytes(_SKETCH_BYTES)


@cache
def _method() -> str:
    """A name that changes with the way of hashing, as it may with the version of datasketch."""
    return f"minhash-{crc32(_hashes('It’s a Sample, 一句 of 12 words.'))}"


@cache
def _hashers() -> tuple[Any, Any]:
    """A blank signature, and the weights that fold each band of it into one number."""
    from datasketch import MinHash

    weights = np.random.RandomState(0).randint(2**62, size=(_BANDS, _ROWS), dtype=np.int64) | 1
    return MinHash(num_perm=_BANDS * _ROWS), weights
