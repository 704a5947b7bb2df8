"""Balance, independence and stability of the plan."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from scipy.stats import chi2_contingency
from scipy.stats.contingency import crosstab

from tonewright.pipeline.planning.separation.allocation import SHARED, Item, extend
from tonewright.pipeline.planning.slots import SlotSampler
from tonewright.schemas.labels import QUERY_EMOTIONS
from tonewright.schemas.settings import Voice


def voices(prefix):
    cells = [(gender, age) for gender in ("female", "male") for age in ("child", "adult", "old")]
    return [Voice(name=f"{prefix}-{g}-{a}-{n}", gender=g, age=a) for g, a in cells for n in range(2)]


def pools(seed=0, emotions=4, **labels):
    return SlotSampler(
        seed=seed,
        split="train",
        labels={"emotion": list(QUERY_EMOTIONS[:emotions]), **labels},
        languages=["en"],
        topics=[f"topic {n}" for n in range(8)],
        llms=["a", "b"],
        voices={"x": voices("x"), "y": voices("y")},
    )


def factors(slot):
    return {
        "emotion": slot.labels["emotion"],
        "topic": slot.topic,
        "llm": slot.llm,
        "tts": slot.tts,
        "user": slot.user_voices[0].name,
        "assistant": slot.assistant_voice.name,
    }


@pytest.mark.parametrize("emotions", [1, 2, 3, 4, 6, 7])
@pytest.mark.parametrize("seed", range(3))
def test_every_axis_and_combination_is_balanced_at_every_size(seed, emotions):
    plan = pools(seed, emotions, gender=["female", "male"], age=["child", "adult", "old"])
    counts = {axis: Counter(dict.fromkeys(values, 0)) for axis, values in plan.labels.items()}
    joint = Counter()
    for size in range(1, 130):
        labels = plan.slot(size - 1).labels
        joint[tuple(labels.values())] += 1
        for axis, value in labels.items():
            counts[axis][value] += 1
            assert max(counts[axis].values()) - min(counts[axis].values()) <= 1
        assert max(joint.values()) == -(-size // (emotions * 6))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("factor", ["topic", "llm", "tts", "user"])
def test_each_label_meets_each_voice_topic_and_generator_equally_often(seed, factor):
    rows = [factors(pools(seed).slot(index)) for index in range(4 * 48)]
    table = crosstab([row["emotion"] for row in rows], [row[factor] for row in rows]).count
    assert table.min() == table.max()


@pytest.mark.parametrize("seed", range(3))
def test_no_two_factors_go_together(seed):
    plan = pools(seed)
    rows = [factors(plan.slot(index)) for index in range(4000)]
    bound = [{"tts", "user"}, {"tts", "assistant"}, {"user", "assistant"}]  # a voice belongs to its engine
    for one, other in combinations(rows[0], 2):
        table = crosstab([row[one] for row in rows], [row[other] for row in rows]).count
        cramers_v = (chi2_contingency(table).statistic / len(rows) / (min(table.shape) - 1)) ** 0.5
        assert (cramers_v > 0.15) == ({one, other} in bound), (one, other, cramers_v)


def test_labels_and_topics_do_not_depend_on_the_generators():
    plan, other = pools(), replace(pools(), llms=["c"], voices={"z": voices("z")[:3]})
    assert all(
        (plan.slot(n).labels, plan.slot(n).topic) == (other.slot(n).labels, other.slot(n).topic) for n in range(99)
    )


def test_the_seed_and_the_split_each_change_the_plan():
    plans = [pools(), pools(seed=1), replace(pools(), split="test")]
    assert len({tuple(plan.slot(n).labels["emotion"] for n in range(40)) for plan in plans}) == 3


def test_the_voice_has_the_planned_gender_and_age_and_the_assistant_another():
    plan = pools(gender=["female", "male"], age=["child", "old"])
    for slot in map(plan.slot, range(200)):
        assert (slot.user_voices[0].gender, slot.user_voices[0].age) == (slot.labels["gender"], slot.labels["age"])
        assert slot.assistant_voice != slot.user_voices[0]


@pytest.mark.parametrize("seed", range(5))
def test_a_partition_has_each_kind_on_each_side_and_is_only_extended(seed):
    sides = frozenset([SHARED, "dev", "test"])
    items = [Item(f"{gender}{n}", sides, (gender,)) for gender in "fm" for n in range(3)]
    first = extend({}, items, seed)
    assert {(side, name[0]) for name, side in first.items()} == {(side, gender) for side in sides for gender in "fm"}
    grown = extend(first, items[1:] + [Item(f"x{n}", sides, ("f",)) for n in range(9)], seed + 1)
    assert grown.items() > first.items()
    assert Counter(grown.values()).most_common(1)[0][0] == SHARED
