"""Find the user turns that repeat one another, by wording or by meaning. The build and the audit both use it."""

import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from tonewright.backends.hub.downloads import pinned_revision
from tonewright.languages.base import TOKEN
from tonewright.languages.registry import language_for
from tonewright.qc.text.encoders import Floats, load_encoder
from tonewright.qc.text.similarity import TextIndex, normalize_text
from tonewright.qc.vectors import Vector, VectorCache, VectorIndex

_ALWAYS_STOCK, _LONGEST_STOCK = 2, 8  # words, or Chinese characters


class UserText(NamedTuple):
    """A text to compare. Without a language, only its wording is compared."""

    text: str
    language: str | None


def is_stock_phrase(text: str, language: str) -> bool:
    """Whether the text is a greeting, thanks or the like, which any dialogue may have."""
    tokens = TOKEN.findall(normalize_text(text))
    if not _ALWAYS_STOCK < len(tokens) <= _LONGEST_STOCK:
        return len(tokens) <= _ALWAYS_STOCK
    return set(TOKEN.findall(language_for(language).stock_words)).issuperset(tokens)


def to_compare(text: str, language: str, is_only_turn: bool) -> UserText | None:
    """How a user turn is compared. A stock phrase counts only if the user says nothing else, and then by wording."""
    if not is_stock_phrase(text, language):
        return UserText(text, language)
    return UserText(text, None) if is_only_turn and re.search(r"\w", text) else None


def embed(text: str, encoder: str, cache: VectorCache) -> Vector:
    return cache.get_or_compute(_vector_name(text, encoder), lambda: load_encoder(encoder)(text))


def _vector_name(text: str, encoder: str) -> str:
    return f"{encoder}@{pinned_revision(encoder)} {text}"


class TurnIndex:
    """An index of texts, each with an owner. Nothing is encoded until a search needs it.

    Two texts match if their wording is nearly the same, or if their languages share a sentence encoder and the
    similarity of their vectors is over `max_similarity`.
    """

    def __init__(self, max_similarity: float | None, cache: VectorCache, exact: bool = True) -> None:
        self._limit, self._cache, self._wording = max_similarity, cache, TextIndex(cache)
        self._meaning = defaultdict[str, VectorIndex](lambda: VectorIndex(exact))
        self._added, self._encoded = defaultdict[str, int](int), defaultdict[str, int](int)
        self._threads, self._ahead = ThreadPoolExecutor(os.cpu_count()), dict[str, Future[Floats]]()
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE texts (encoder, number, owner, text, PRIMARY KEY (encoder, number))")

    def add(self, owner: str, turn: UserText) -> None:
        self._wording.add(owner, turn.text)
        if encoder := self._encoder(turn):
            self._db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (encoder, self._added[encoder], owner, turn.text))
            self._added[encoder] += 1

    def encode_ahead(self, turns: Iterable[UserText]) -> None:
        """Start to encode the turns that are searched for next. Threads share one model, and use all the cores."""
        for name, vector in self._ahead.items():  # those that no search needed
            self._cache.get_or_compute(name, vector.result)
        self._ahead.clear()
        for turn in turns:
            if model := self._encoder(turn):
                name = _vector_name(turn.text, model)
                if name not in self._ahead and self._cache.get(name) is None:
                    self._ahead[name] = self._threads.submit(load_encoder(model), turn.text)

    def matches(self, turn: UserText) -> list[tuple[str, str]]:
        """The owner and text of each match: those by wording, then those by meaning, each earliest first."""
        found = self._wording.matches(turn.text)
        if (encoder := self._encoder(turn)) and self._added[encoder] and self._limit is not None:
            index = self._meaning[encoder]
            waiting = "SELECT text FROM texts WHERE encoder = ? AND number >= ? ORDER BY number"
            for (text,) in self._db.execute(waiting, (encoder, self._encoded[encoder])):
                index.add(self._vector(text, encoder))
                self._encoded[encoder] += 1
            numbered = "SELECT owner, text FROM texts WHERE encoder = ? AND number = ?"
            for number in index.above(self._vector(turn.text, encoder), self._limit):
                found.append(self._db.execute(numbered, (encoder, number)).fetchone())
        return list(dict.fromkeys(found))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._wording.close()
        self._db.close()

    def _vector(self, text: str, encoder: str) -> Vector:
        if ahead := self._ahead.pop(name := _vector_name(text, encoder), None):
            return self._cache.get_or_compute(name, ahead.result)
        return embed(text, encoder, self._cache)

    def _encoder(self, turn: UserText) -> str | None:
        return language_for(turn.language).sentence_encoder if turn.language and self._limit is not None else None
