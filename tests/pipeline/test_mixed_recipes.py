"""Several recipes in one dataset, by share."""

import re
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import NO_CALLS

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.errors import BadInput
from tonewright.pipeline.planning.mix import apportion
from tonewright.pipeline.planning.plan import make_plan

HALVES = [{"kind": "cued", "share": 0.5}, {"kind": "contrast", "share": 0.5}]


def recipes(rows, split="train"):
    return Counter(row["recipe"] for row in rows if row["split"] == split)


def ids(project):
    return {row["id"] for row in project.rows()}


def calls(result):
    return {stage: result["made"][stage] for stage in NO_CALLS}


def planned(project, **sizes):
    return make_plan(load_spec(project.save(**sizes)))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 20), st.sampled_from([1, 3])), min_size=1, max_size=5),
    st.integers(1, 10**7) | st.integers(1, 40),
    st.integers(0, 40),
)
def test_shares_hold_at_any_size_and_growing_gives_what_one_build_would(mix, size, more):
    weights, groups = zip(*mix, strict=True)
    shares = [Fraction(weight, sum(weights)) for weight in weights]

    def rows(wanted, has):
        return [h + n * g for h, n, g in zip(has, apportion(wanted, shares, groups, has), groups, strict=True)]

    first = rows(size, [0] * len(mix))
    assert size <= sum(first) < size + max(groups)
    for has, share, group in zip(first, shares, groups, strict=True):
        assert abs(has - share * sum(first)) <= group / 2 + share * sum(groups) / 2
    assert rows(size + more - sum(first), first) == rows(size + more, [0] * len(mix))


def test_each_recipe_has_balanced_labels_and_slots_that_depend_on_neither_size_nor_shares(project):
    project.spec["recipe"] = [{"kind": "graded", "share": 0.25}, {"kind": "contrast", "share": 0.75}]
    split = planned(project, train=48).splits["train"]
    labels = [Counter(split.slot(index).label_text for index in part.indices) for part in split.parts]
    assert [sorted(counts.values()) for counts in labels] == [[3] * 4, [4] * 3]
    project.spec["recipe"] = ["graded", "contrast", "control"]
    larger = list(planned(project, train=200).splits["train"].slots())
    assert all(slot in larger for slot in split.slots())
    assert len({slot.seed for slot in larger}) == len(larger)


def test_a_mix_builds_grows_and_refills_and_can_be_resplit(project, tmp_path):
    project.hold_everything_out()
    project.spec["recipe"] = HALVES
    project.spec["splits"]["test"] |= {"size": 1, "recipe": {"kind": "trajectory", "exchanges": 2}}
    project.build(train=6)
    assert (recipes(project.rows()), recipes(project.rows(), "test")) == ({"cued": 3, "contrast": 3}, {"trajectory": 1})
    before = ids(project)

    project.spec["recipe"] = HALVES[::-1]  # the order is no setting
    assert api.plan(project.save(train=12), project.out)["dataset"]["train"] == {"keep": 6, "make": 6, "remove": 0}
    assert "outdated" not in project.build()
    assert before < ids(project) and recipes(project.rows()) == {"cued": 6, "contrast": 6}

    gone = next(row["id"] for row in project.rows() if row["recipe"] == "contrast")
    api.drop(project.out, where=f"id = '{gone}'", reason="dull")
    project.build()
    assert gone not in ids(project) and recipes(project.rows()) == {"cued": 6, "contrast": 6}
    assert api.verify(project.out)["ok"]
    assert not [entry for entry in api.audit(project.out)["overlap"] if entry["held_out"]]
    api.report(project.out)
    named = re.search(r"Recipes: ([\w, ]+)\.", (project.out / "report.html").read_text())[1]
    assert sorted(named.split(", ")) == ["contrast", "cued", "trajectory"]

    rows = project.rows()
    project.spec["tts"]["third"] = project.tts | {"model": "fish-speech"}
    api.resplit(project.out, "train", tmp_path / "again", tts="third", spec=project.save())
    project.out = tmp_path / "again"
    replaced = {row["replaces"]: (row["recipe"], row["slot"]) for row in project.rows() if row["split"] == "train"}
    assert replaced == {row["id"]: (row["recipe"], row["slot"]) for row in rows if row["split"] == "train"}


def test_one_recipe_becomes_a_mix_with_its_rows_kept_and_new_rows_leaning_to_the_shares(project):
    project.spec["recipe"] = "cued"
    project.build(train=8)
    before = ids(project)
    project.spec["recipe"] = HALVES[::-1]
    assert calls(project.build()) == NO_CALLS and ids(project) == before
    project.build(train=10)
    assert before < ids(project) and recipes(project.rows()) == {"cued": 8, "contrast": 3}
    assert calls(project.build()) == NO_CALLS

    grown = ids(project)
    for shard in [*project.out.glob("data/train-0000000-*"), *project.out.glob("versions/*/data/train-0000000-*")]:
        shard.write_bytes(shard.read_bytes()[:-99])
    assert calls(project.build()) == NO_CALLS and ids(project) == grown

    assert calls(project.build(train=6, remake="train")) == NO_CALLS
    assert ids(project) < grown and recipes(project.rows()) == {"cued": 3, "contrast": 3}


def test_a_built_in_prompt_goes_to_its_own_recipe_and_an_entry_may_name_any(project):
    project.spec["recipe"] = ["graded", {"kind": "cued", "prompts": {"script": "helpline@1"}}, "trajectory"]
    project.spec["prompts"] = {"script": "graded@2", "reword": "restate"}
    project.spec["splits"]["more"] = {"size": 1, "recipe": "control"}
    splits = planned(project).splits
    chosen = [part.prompts.by_role for split in splits.values() for part in split.parts]
    assert [own["script"].id for own in chosen[:2]] == ["graded@2", "helpline@1"]
    assert [own["script"].name for own in chosen[2:]] == ["trajectory", "control"]
    assert {own["reword"].name for own in chosen} == {"restate"}


def test_a_bare_name_keeps_the_version_that_a_mix_was_published_with(project):
    project.spec["recipe"] = [{"kind": "cued", "prompts": {"script": "cued@1"}}, "control"]
    project.build(train=2)
    project.spec["recipe"] = ["cued", "control"]
    assert "cued@1" in api.plan(project.save(), project.out)["splits"]["train"]["prompts"]
    assert "cued@1" not in api.plan(project.save())["splits"]["train"]["prompts"]


def test_one_recipe_may_be_listed_twice_to_give_its_tasks_shares(project):
    project.spec["recipe"] = [
        {"kind": "control", "tasks": "explicit", "share": 0.25},
        {"kind": "control", "tasks": "acoustic"},
    ]
    project.build(train=2)
    assert "outdated" not in project.build(train=4)
    assert Counter(row["task"] for row in project.rows()) == {"explicit": 1, "acoustic": 3}


def test_an_imported_split_is_answered_by_the_first_recipe_that_can(project):
    (project.folder / "queries.csv").write_text("text,emotion\nMy cat ran away from home last night.,sad\n")
    project.spec["recipe"] = HALVES[::-1]
    project.spec["splits"] = {"real": {"source": {"path": "queries.csv"}}}
    project.build()
    assert recipes(project.rows(), "real") == {"cued": 1}
    project.spec["splits"]["real"]["recipe"] = HALVES
    with pytest.raises(BadInput, match=r"splits\.real\.recipe: a split with a `source` has one recipe"):
        planned(project)


def test_an_entry_may_have_its_own_labels(project):
    project.spec["labels"] = {"emotion": ["sad", "fearful"]}
    project.spec["recipe"] = ["cued", "trajectory"]
    with pytest.raises(BadInput, match=r"recipe\[1\]: .*remove fearful.*`labels` of its own"):
        planned(project)
    project.spec["recipe"][1] = {"kind": "trajectory", "labels": {"emotion": ["sad", "happy"]}}
    assert api.plan(project.save(train=8))["splits"]["train"]["labels"]["emotion"] == {
        "sad": 4,
        "fearful": 2,
        "happy": 2,
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"recipe": []}, "from 1 to 50 recipes"),
        ({"recipe": [HALVES[0], {"kind": "graded", "share": 0.2}]}, "add up to 0.7"),
        ({"recipe": [*HALVES, "graded"]}, "leaves nothing"),
        ({"recipe": ["cued", {"kind": "graded", "share": 0}]}, r"line \d+: recipe\[1\].share"),
        ({"recipe": ["cued", {"kind": "graded", "exchanges": 2}]}, r"recipe\[1\].exchanges: unknown key"),
        ({"recipe": ["cued", "grade"]}, r"recipe\[1\].kind: .*did you mean 'graded'"),
        ({"recipe": HALVES, "prompts": {"script": "mine"}}, "prompts.script: .*its recipe's entry"),
    ],
)
def test_a_mix_that_cannot_be_made_is_refused_with_its_place(project, change, message):
    project.spec |= change
    with pytest.raises(BadInput, match=message):
        planned(project)
