"""Intervals and paired tests, against what can be worked out exactly."""

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from tonewright.evaluate.resampling import difference, estimate, paired_difference
from tonewright.evaluate.statistics import mean


def groups(marks, copies=1):
    return [[(mark,)] * copies for mark in marks]


def test_an_accuracys_interval_is_the_binomials():
    found = estimate(groups([1] * 300 + [0] * 100), mean)
    assert found["value"] == 0.75
    assert found["ci"] == pytest.approx(binom.ppf([0.025, 0.975], 400, 0.75) / 400, abs=0.005)


def test_more_items_from_the_same_groups_do_not_narrow_an_interval():
    marks = [1] * 30 + [0] * 10
    assert estimate(groups(marks, copies=9), mean) == estimate(groups(marks), mean) | {"n": 360}


def test_the_order_of_the_groups_does_not_matter_and_one_group_has_no_interval():
    marks = np.random.default_rng(0).random(30).tolist()
    assert estimate(groups(marks), mean) == estimate(groups(marks[::-1]), mean)
    assert estimate([[(0,), (1,)]], mean) == {"value": 0.5, "ci": None, "n": 2, "groups": 1}


def test_the_paired_test_is_mcnemars_and_sees_what_an_unpaired_interval_cannot():
    first = groups([1] * 40 + [0] * 48 + [1] * 10 + [0] * 2)
    second = groups([1] * 40 + [0] * 48 + [0] * 10 + [1] * 2)
    paired = paired_difference(zip(first, second, strict=True), mean)
    assert (paired["value"], paired["of"]) == (0.08, [0.5, 0.42])
    assert paired["p_value"] == pytest.approx(binomtest(2, 12).pvalue, abs=0.012)
    assert paired["ci"][0] > 0
    spread = 1.96 * np.sqrt((0.5 * 0.5 + 0.42 * 0.58) / 100)
    assert difference(first, second, mean)["ci"] == pytest.approx([0.08 - spread, 0.08 + spread], abs=0.015)
    assert paired_difference(zip(first, first, strict=True), mean)["p_value"] == 1
