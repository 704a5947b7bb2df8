"""What holds for any input, tried on many. The draws are seeded, so every run tries the same ones."""

import random
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.standin import MANDARIN_WORDS, WORDS, sentence

from tonewright.languages.registry import ENGLISH
from tonewright.qc.text.screen import MAX_WORDS
from tonewright.qc.text.similarity import TextIndex, normalize_text, similarity
from tonewright.qc.text.words import compare_words, tokens
from tonewright.qc.vectors import VectorCache
from tonewright.store.journal import Journal

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

KEYS = "abcd"
VALUES = st.dictionaries(st.text(max_size=3), st.text(st.characters()) | st.integers() | st.none(), max_size=2)
PUTS = st.lists(st.tuples(st.sampled_from(KEYS), VALUES), min_size=1, max_size=8)
PIECES = [*"0123456789 .,:%$¥-/()[]<>*'’°！。，", "12", "3.5", "1,000", "pm", "a.m.", "one", "hundred", "point", "and"]
PIECES += ["double", "oh", "can't", "Mr.", "年", "月", "点", "十", "萬", "難過", "Ｗｉｆｉ", "½", "٣", "²", "9" * 40]
PIECES += ["km", "°C", "to", "it's", "its", "miles per hour", "&", "İ"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=12).map("".join)
LANGUAGES = st.sampled_from(["en", "zh", "de"])


def contents(journal):
    return {key: value for key in KEYS if (value := journal.get(key)) is not None}


@settings(seeded, max_examples=30)
@given(st.lists(st.tuples(PUTS, st.sampled_from(["kept", "deleted", "garbled"])), max_size=4))
def test_the_journal_is_a_dictionary_whatever_befalls_its_index(runs):
    expected = {}
    with tempfile.TemporaryDirectory() as name:
        for puts, fate in [*runs, ([], "kept")]:
            with closing(Journal(Path(name))) as journal:
                assert contents(journal) == expected
                for key, value in puts:
                    journal.put("llm", key, value, durable=False)
                    expected[key] = value
                assert contents(journal) == expected
            index = Path(name, "journal-index.sqlite")
            if fate != "kept":
                index.unlink() if fate == "deleted" else index.write_bytes(index.read_bytes()[::-1])


@settings(seeded, max_examples=60)
@given(st.lists(VALUES, min_size=1, max_size=4), st.data())
def test_damage_loses_only_the_lines_that_it_touches_and_invents_nothing(values, data):
    with tempfile.TemporaryDirectory() as name:
        with closing(Journal(Path(name))) as journal:
            for key, value in zip(KEYS, values, strict=False):
                journal.put("llm", key, value, durable=False)
        (path,) = Path(name).glob("journal/*")
        whole = path.read_bytes()
        start = data.draw(st.integers(0, len(whole)))
        end = data.draw(st.integers(start, len(whole)))
        path.write_bytes(damaged := whole[:start] + data.draw(st.binary(max_size=8)) + whole[end:])
        with closing(Journal(Path(name), own_index=True)) as journal:
            found = contents(journal)
    left = damaged.split(b"\n")[:-1]
    assert found == {
        key: value for key, value, line in zip(KEYS, values, whole.splitlines(), strict=False) if line in left
    }


@settings(seeded, max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 2), VALUES, st.booleans()), max_size=10))
def test_writers_at_once_all_catch_up_with_each_other(steps):
    with tempfile.TemporaryDirectory() as name:
        journals = [Journal(Path(name), own_index=number > 0) for number in range(3)]
        for key, (writer, value, catches_up) in enumerate(steps):
            journals[writer].put("llm", str(key), value, durable=False)
            if catches_up:
                journals[writer].catch_up()
        for journal in journals:
            journal.catch_up()
            assert [journal.get(str(key)) for key in range(len(steps))] == [value for _, value, _ in steps]
            journal.close()


@settings(seeded, max_examples=300)
@given(TEXTS, TEXTS, LANGUAGES)
def test_any_two_texts_can_be_compared_and_a_text_matches_itself(script, transcript, language):
    assert compare_words(script, script, language).errors == 0
    found = compare_words(script, transcript, language)
    assert max(found.longest_insertion, found.longest_deletion) <= found.errors
    assert (found.rate is None) == (not tokens(script, language))
    assert all(token.split() == [token] for token in tokens(script, language))


# What the normaliser drops, expands or joins.
SLIPPERY = ["Hmm", "mmm", "uh", "imma", "i'ma", "dunno", "n't", "'s", "point", "and", "minus", "double", "oh", "cents"]


@settings(seeded, max_examples=500)
@given(st.lists(st.tuples(st.sampled_from(SLIPPERY), st.text(" .,'’-—!", max_size=2)), max_size=4), st.integers(1, 40))
@example([("imma", " ")], 31)
@example([("Hmm", ".")], 1)
def test_a_line_that_the_screen_does_not_normalise_is_within_its_limits(pieces, times):
    text = "".join(word + gap for word, gap in pieces) * times
    assert not ENGLISH.is_plainly_within(text, MAX_WORDS) or 0 < len(tokens(text, "en")) <= MAX_WORDS


@pytest.mark.parametrize(("language", "vocabulary"), [("en", WORDS), ("zh", MANDARIN_WORDS)])
@settings(seeded, max_examples=50)
@given(data=st.data())
def test_case_width_and_punctuation_are_no_errors_but_a_lost_word_is(language, vocabulary, data):
    words = data.draw(st.lists(st.sampled_from(vocabulary), min_size=2, max_size=8))
    wide = str.maketrans({code: code + 0xFEE0 for code in range(0x21, 0x7F)})
    styles = st.sampled_from([str, str.upper, str.title, lambda word: word.translate(wide)])
    gaps = st.sampled_from([" ", ", ", ". ", "! ", "\n", " — ", "… ", "，", '" '])
    script, styled = " ".join(words), "".join(data.draw(styles)(word) + data.draw(gaps) for word in words)
    assert compare_words(script, styled, language).errors == 0
    assert normalize_text(script) == normalize_text(styled)
    lost = words.pop(data.draw(st.integers(0, len(words) - 1)))
    assert compare_words(script, " ".join(words), language).errors == (1 if language == "en" else len(lost))


@settings(seeded, max_examples=100)
@given(TEXTS, TEXTS)
def test_similarity_is_symmetric_and_the_index_always_finds_a_copy(text, other):
    assert normalize_text(normalize_text(text)) == normalize_text(text)
    assert 0 <= similarity(text, other) == similarity(other, text) <= similarity(text, text) == 1
    with closing(TextIndex()) as index:
        index.add("first", text)
        assert index.matches(f" {text} ") == [("first", text)]


@settings(seeded, max_examples=200)
@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_text_is_normalised_like_any_other(text):
    assert normalize_text(text) == normalize_text(f"{text}\u2003")


def test_texts_added_at_once_are_found_as_if_added_one_by_one(tmp_path):
    rng = random.Random(0)
    texts = [sentence(rng) for _ in range(300)]
    queries = [*(f"Well, {text}" for text in texts[::10]), *(sentence(rng) for _ in range(30))]
    with (
        closing(VectorCache(tmp_path)) as cache,
        closing(TextIndex(cache)) as singly,
        closing(TextIndex(cache)) as whole,
    ):
        for number, text in enumerate(texts):
            singly.matches(text)
            singly.add(str(number), text)
            whole.add(str(number), text)
        found = [whole.matches(query) for query in queries]
        assert found == [singly.matches(query) for query in queries]
    assert all((str(10 * at), texts[10 * at]) in found[at] for at in range(30))
