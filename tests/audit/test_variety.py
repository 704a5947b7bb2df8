"""The variety figures on scripts whose variety is known."""

import random

import pytest
from support.standin import sentence

from tonewright.audit.variety import as_table, measure_scripts


def row(group, query, *replies, language="en"):
    responses = [{"text": text, "grade": grade} for grade, text in replies]
    return {"group": str(group), "language": language, "query": {"text": query}, "responses": responses}


def figures(rows):
    (entry,) = measure_scripts(rows)["variety"]
    return entry


def test_only_best_replies_and_one_row_of_a_group_are_counted():
    rows = [
        row(1, "One two.", (1, "Why tell me?"), (4, "You must feel sad.")),
        row(1, "A variant of the same script.", (4, "Is it counted?")),
        row(2, "One, two, three, four, five, six.", (None, "YOU MUST, feel free. Do you?")),
    ]
    found = figures(rows)
    assert (found["distinct_openings"], found["with_question"]) == (0.5, 0.5)
    assert (found["query_length_mean"], found["query_length_deviation"]) == (4, 2)


def test_mandarin_is_counted_in_characters_and_has_no_figures_for_people():
    replies = ["你一定很难过吧？", "你一定很难受。", "你一定很高兴。", "后来呢？"]
    found = figures([row(n, "我的狗走了。", (4, text), language="zh") for n, text in enumerate(replies)])
    assert (found["distinct_openings"], found["with_question"], found["query_length_mean"]) == (0.75, 0.5, 5)
    assert [people for _, _, people in as_table(found)] == ["–"] * 3


def test_distinct_openings_do_not_fall_as_a_dataset_grows():
    rng = random.Random(0)
    small, large = (
        figures([row(n, "Hello.", (4, f"Opening number {rng.randrange(150)} is here.")) for n in range(size)])
        for size in (200, 1000)
    )
    assert small["distinct_openings"] == pytest.approx(large["distinct_openings"], abs=0.04)
    assert large["distinct_openings"] == pytest.approx(1.5 * (1 - (149 / 150) ** 100), abs=0.02)


def test_people_are_measured_at_the_same_sample_size():
    few, many = (figures([row(n, "Hello.", (4, "Hi.")) for n in range(size)])["people"] for size in (10, 100))
    assert 0.9 < many["distinct_openings"] < few["distinct_openings"] < 1


def test_queries_without_replies_have_only_a_length():
    found = figures([row(1, "Hello there.")])
    assert found["distinct_openings"] is None
    assert len(as_table(found)) == 1


@pytest.mark.parametrize("stock_words_first", [True, False])
def test_stock_words_give_a_grade_away_only_in_the_opening(stock_words_first):
    rng, stock = random.Random(0), ["Oh get over", "Just you try", "So sorry to", "You do feel"]

    def reply(grade):
        return grade, " ".join([stock[grade - 1], sentence(rng)][:: 1 if stock_words_first else -1])

    probes = measure_scripts([row(n, "Hello.", *map(reply, (1, 2, 3, 4))) for n in range(60)])["shortcuts"]
    assert probes["grade_from_length"]["verdict"] == "none found"
    expected = 1 if stock_words_first else 0.25
    assert probes["grade_from_opening"]["balanced_accuracy"] == pytest.approx(expected, abs=0.1)
