"""What the word check passes, what it fails in a line of any length, and which characters it marks."""

import csv
from pathlib import Path

import pytest

from tonewright.qc.checks.words import word_faults
from tonewright.qc.text.words import align_words, compare_words, mentions
from tonewright.schemas.spec import Thresholds

CASES = list(csv.DictReader(Path(__file__).with_name("word_cases.csv").read_text(encoding="utf-8").splitlines()))
LONG = "We talked for a long time about the house and the garden and what we would do with all of it, and {}."


def reasons(script, transcript, language="en"):
    found = compare_words(script, transcript, language)
    return [fault.reason for fault in word_faults(found, transcript, language, Thresholds())]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_a_transcript_passes_only_if_it_sounds_like_its_script(case):
    assert (not reasons(case["text"], case["transcript"], case["language"])) == (case["should_pass"] == "true")


@pytest.mark.parametrize(
    ("written", "heard", "expected"),
    [
        ("it costs $15", "it costs $50", ["changed_meaning"]),
        ("she said yes", "she said no", ["changed_meaning"]),
        ("I can stay", "I can't stay", ["changed_meaning"]),
        ("I want to stay", "I want to to stay", ["doubled_word"]),
        ("I want to stay", "I want um uh um to stay", ["inserted_words", "error_rate"]),
        ("I want to stay", "I want to say", []),
        ("it is very very old", "it is very very old", []),
    ],
)
def test_some_single_errors_fail_even_a_long_line(written, heard, expected):
    assert reasons(LONG.format(written), LONG.format(heard)) == expected


@pytest.mark.parametrize(
    ("script", "transcript", "language", "missed", "extra"),
    [
        ("Oh no, my dog’s leg is broken.", "Oh no, my dog's leg is broke.", "en", ["broken"], ["broke"]),
        ("Their… ﬁrst bill was $15!", "(cough) There first bill was $50", "en", ["$15"], ["$50"]),
        ("I miss her so.", "Well, I miss so", "en", ["her"], ["Well"]),
        ("她想买２个。", "他想卖两个", "zh", ["买"], ["卖"]),
    ],
)
def test_the_marked_characters_are_the_counted_errors(script, transcript, language, missed, extra):
    found = align_words(script, transcript, language)
    marked = [script[a:b] for a, b in found.script_errors], [transcript[a:b] for a, b in found.transcript_errors]
    assert marked == (missed, extra)


def test_a_taught_name_is_heard_in_either_spelling():
    taught = {"Caoimhe": "kee-va"}
    errors = [compare_words("I saw Caoimhe.", f"I saw {name}", "en", taught).errors for name in ("Caoimhe", "Keeva")]
    assert errors == [0, 0]
    assert compare_words("I saw Caoimhe.", "I saw Karen", "en", taught).errors == 1


def test_a_value_is_mentioned_however_its_number_is_said():
    assert mentions("Book room 302 for March 3 at seven thirty.", "302 3 7:30", "en")
    assert not mentions("Book room 302.", "304", "en")
