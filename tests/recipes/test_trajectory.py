"""The trajectory recipe: its paths, and the reply emotions that it draws."""

from collections import Counter
from itertools import pairwise

import pytest
from support.recipes import planned, written


def dialogues(draft, size, **settings):
    recipe, slots = planned(draft, {"kind": "trajectory"} | settings, size=size)
    return [(slot, [turn for _, turn in written(recipe, slot)[0].turns()]) for slot in slots]


@pytest.mark.parametrize("exchanges", [2, 5])
def test_a_path_changes_once_or_twice_and_ends_on_the_planned_emotion(draft, exchanges):
    pairs = set()
    for slot, turns in dialogues(draft, 40, exchanges=exchanges):
        assert [turn.role for turn in turns] == ["user", "assistant"] * exchanges
        path = [turn.emotion for turn in turns[::2]]
        assert path[-1] == slot.labels["emotion"]
        assert sum(one != other for one, other in pairwise(path)) in (1, 2)
        pairs |= {f"{user}>{reply.emotion}" for user, reply in zip(path, turns[1::2], strict=True)}
    rated_half_or_more = "neutral>neutral neutral>happy happy>neutral happy>happy angry>neutral angry>sad sad>neutral"
    assert pairs == {*rated_half_or_more.split(), "sad>sad"}


@pytest.mark.parametrize(("prompt", "power"), [("trajectory@1", 1), ("trajectory@2", 4)])
def test_reply_emotions_are_drawn_by_the_published_matrix(draft, prompt, power):
    draft.spec["prompts"] = {"script": prompt}
    recipe, slots = planned(draft, {"kind": "trajectory", "exchanges": 8, "min_rationality": 0}, size=600)
    steps = [step for slot in slots for step in recipe.variables(slot, 1)["path"]]
    published = {"neutral": (9, 6, 3, 4), "happy": (5, 10, 2, 2), "angry": (8, 1, 4, 5), "sad": (6, 2, 4, 9)}
    for user, row in published.items():
        drawn = Counter(step["assistant"] for step in steps if step["user"] == user)
        shares = [drawn[reply] / drawn.total() for reply in published]
        assert shares == pytest.approx([score**power / sum(each**power for each in row) for score in row], abs=0.04)
